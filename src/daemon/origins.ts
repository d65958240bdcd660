import type { IncomingHttpHeaders } from "node:http";
import { isIP } from "node:net";
import type { Context } from "hono";
import { type Env, Refusal } from "./refusal.js";

const LOOPBACK = ["localhost", "127.0.0.1", "[::1]"];
/** A name or a bracketed IPv6 address, and perhaps a port. */
const HOST = /^([\w.-]+|\[[\da-f:.]+\])(?::\d+)?$/;

/** An address as it stands in a URL. */
export function urlHostOf(address: string): string {
  return isIP(address) === 6 ? `[${address}]` : address;
}

/**
 * Makes the check that keeps other sites' pages out. A foreign Host means that a site has pointed its own name at this
 * address, and a foreign Origin that it is sending the request. Any port will do in Host, so that tunnels work.
 */
export function createOriginCheck(
  names: readonly string[],
): (headers: IncomingHttpHeaders, localAddress?: string) => void {
  const allowed = new Set([...LOOPBACK, ...names.map((name) => urlHostOf(name.toLowerCase()))]);
  return ({ host = "", origin }, localAddress = "") => {
    const name = HOST.exec(host.toLowerCase())?.[1] ?? "";
    if (!name || !(allowed.has(name) || name === urlHostOf(localAddress.replace(/^::ffff:/, "")))) {
      const hint = "If the name is yours, start the daemon with --allow-host NAME.";
      throw new Refusal("forbidden", "The Host header names a host that this daemon does not serve.", hint);
    }
    if (origin !== undefined && origin.toLowerCase().replace(/^https?:\/\//, "") !== host.toLowerCase()) {
      throw new Refusal("forbidden", "The Origin header names another site.");
    }
  };
}

/** The daemon's origin as the client of a request sees it, whose Host has been checked. A proxy tells of its TLS. */
export function originOf({ env: { incoming } }: Context<Env>): string {
  const scheme = /^https\b/i.test(String(incoming.headers["x-forwarded-proto"])) ? "https" : "http";
  return `${scheme}://${incoming.headers.host}`;
}
