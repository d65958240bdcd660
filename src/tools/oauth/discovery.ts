import type { HttpServer } from "../../workflow/model.js";
import { discover } from "../sdk/oauth.js";
import { challengeParameter } from "./challenge.js";
import { type Authority, OAUTH_REQUEST_MS } from "./types.js";

/** Who issues the server's tokens, and the scopes to ask for: the workflow's, or else those that the server names. */
export async function findAuthority(server: HttpServer): Promise<{ authority: Authority; scopes: readonly string[] }> {
  const challenge = await provokeChallenge(server);
  const { scopes, ...authority } = await discover(server.url, challengeParameter(challenge, "resource_metadata"));
  const expected = server.oauth?.issuer;
  if (expected !== undefined && new URL(expected).href !== new URL(authority.issuer).href) {
    throw new Error(`It names the authorization server ${authority.issuer}, and "oauth.issuer" is ${expected}.`);
  }
  return { authority, scopes: server.oauth?.scopes ?? challengeParameter(challenge, "scope")?.split(" ") ?? scopes };
}

/** The headers of the answer to a harmless request with no token. Without them, discovery tries well-known places. */
async function provokeChallenge({ type, url, headers: given }: HttpServer): Promise<Headers> {
  const headers = { ...given, accept: "application/json, text/event-stream", "content-type": "application/json" };
  const listing = { method: "POST", body: JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/list" }) };
  const signal = AbortSignal.timeout(OAUTH_REQUEST_MS);
  try {
    const response = await fetch(url, { ...(type === "http" && listing), headers, signal, redirect: "manual" });
    await response.body?.cancel();
    return response.headers;
  } catch {
    return new Headers();
  }
}
