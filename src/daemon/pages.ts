import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { serveStatic } from "@hono/node-server/serve-static";
import { Hono } from "hono";
import { type Env, Refusal } from "./refusal.js";

/** Every chunk of the bundle is in dist/, beside this folder. */
const FOLDER = fileURLToPath(new URL("web", import.meta.url));

const CONTENT_SECURITY_POLICY = [
  "default-src 'none'",
  ...["script", "style", "img", "font", "connect"].map((kind) => `${kind}-src 'self'`),
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
].join("; ");

/** On every response that a browser might show. */
export const BROWSER_HEADERS = new Map([
  ["content-security-policy", CONTENT_SECURITY_POLICY],
  ["x-frame-options", "DENY"],
  ["x-content-type-options", "nosniff"],
  ["referrer-policy", "same-origin"],
  ["cross-origin-opener-policy", "same-origin"],
  ["cross-origin-resource-policy", "same-origin"],
  ["cache-control", "no-store"],
]);

/** The one page that draws all of the cockpit's views. Undefined in a copy that was built without it. */
export async function readCockpitPage(): Promise<string | undefined> {
  return existsSync(FOLDER) ? readFile(join(FOLDER, "index.html"), "utf8") : undefined;
}

/** The cockpit's files, which hold no data and need no sign-in. A path that names none is one of its views. */
export function createPages(): Hono<Env> {
  const pages = new Hono<Env>();
  if (existsSync(FOLDER)) {
    return pages.get("*", serveStatic({ root: FOLDER }), serveStatic({ root: FOLDER, path: "index.html" }));
  }
  return pages.get("*", () => {
    throw new Refusal("not_found", "This copy of Pawl was built without the cockpit.", "Run `npm run build`.");
  });
}
