// The daemon as an OAuth protected resource: RFC 9728's metadata, and RFC 6750's challenges that point to it.
import { type Context, Hono } from "hono";
import { ROLES, type Role } from "../common/identity.js";
import { withoutSlash } from "../common/urls.js";
import { scopeOf } from "./grant.js";
import type { Issuer } from "./issuer.js";
import { originOf } from "./origins.js";
import { type Env, Refusal } from "./refusal.js";

const METADATA_PATH = "/.well-known/oauth-protected-resource";

/** It answers alike for every name under /mcp/, so that a stranger learns nothing of which workflows there are. */
export function createMetadataRoutes(issuer: Issuer | undefined): Hono<Env> {
  const routes = new Hono<Env>();
  if (issuer) {
    routes.on("GET", [METADATA_PATH, `${METADATA_PATH}/mcp/:name`], (c) => {
      const path = new URL(c.req.url).pathname.slice(METADATA_PATH.length);
      return c.json({
        resource: resourceOf(originOf(c) + path, issuer.audience),
        authorization_servers: [issuer.url],
        // A client may ask for all that is listed, and an MCP client needs only the one.
        scopes_supported: path ? [scopeOf("agent")] : ROLES.map(scopeOf),
        bearer_methods_supported: ["header"],
      });
    });
  }
  // A client that probes for metadata would otherwise get the cockpit's page.
  return routes.all("/.well-known/*", () => {
    throw new Refusal("not_found", "There is nothing at this path.");
  });
}

/**
 * A client asks the provider for a token for this URL, and many providers make it the audience. So an audience that is
 * itself a URL of the endpoint, or of a part of the daemon above it, is given in its place.
 */
function resourceOf(endpoint: string, audience: string): string {
  return `${endpoint}/`.startsWith(`${withoutSlash(audience)}/`) ? audience : endpoint;
}

interface Challenge {
  /** The role that the request needs. */
  readonly role: Role;
  readonly error?: "invalid_token" | "insufficient_scope";
}

export function challenge(c: Context<Env>, issuer: Issuer | undefined, { role, error }: Challenge) {
  if (!issuer) return { "www-authenticate": 'Bearer realm="pawl"' };
  const [path = ""] = /^\/mcp\/[\w.%-]+$/.exec(new URL(c.req.url).pathname) ?? [];
  const parameters = {
    realm: "pawl",
    error,
    resource_metadata: originOf(c) + METADATA_PATH + path,
    scope: scopeOf(role),
  };
  const given = Object.entries(parameters).flatMap(([name, value]) => (value ? `${name}="${value}"` : []));
  return { "www-authenticate": `Bearer ${given.join(", ")}` };
}
