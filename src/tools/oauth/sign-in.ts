import { systemClock } from "../../common/clock.js";
import type { HttpServer } from "../../workflow/model.js";
import { beginAuthorization, register } from "../sdk/oauth.js";
import { type Accounts, loginKey } from "./accounts.js";
import { findAuthority } from "./discovery.js";
import { configuredClient, type Login } from "./login.js";
import { listenForRedirect, type RedirectListener } from "./redirect-listener.js";
import type { Authority } from "./types.js";

const PATIENCE_MINUTES = 10;

export interface SignIn {
  readonly name: string;
  readonly server: HttpServer;
  readonly accounts: Accounts;
  /** Asked for beside the usual scopes and those of the login that this one replaces. */
  readonly moreScopes: readonly string[];
  readonly port: number | undefined;
  /** Brings the user to this page. */
  show(url: string): void;
}

/** Takes the user through the authorization code flow, and stores the login. An earlier one stays until then. */
export async function signIn({ name, server, accounts, moreScopes, port, show }: SignIn): Promise<Login> {
  const key = loginKey(accounts, name, server);
  const stored = await accounts.store.load(key);
  const earlierScopes = stored ? (JSON.parse(stored.text) as Login).scopes : [];
  const { authority, scopes: usualScopes } = await findAuthority(server);
  const scopes = [...new Set([...usualScopes, ...earlierScopes, ...moreScopes])].filter(Boolean);

  const listener = await listenForRedirect(port);
  try {
    const request = { redirectUrl: listener.url, state: listener.state, scope: scopeToRequest(authority, scopes) };
    const configured = configuredClient(server);
    const client = configured ?? (await register(authority, request));
    if (!client) {
      const redirect = "http://127.0.0.1:PORT/callback";
      throw new Error(
        `${authority.issuer} does not let clients register themselves. Register one there that redirects to ` +
          `${redirect}, name it in the server's "oauth.client_id", and give --port PORT.`,
      );
    }
    const { url, redeem } = await beginAuthorization(authority, client, request);
    show(url);
    const query = await awaitRedirect(listener);
    const code = query.get("code");
    if (!code) {
      const reason = [query.get("error"), query.get("error_description")].filter(Boolean).join(": ");
      throw new Error(`Access was not granted (${reason || "no reason was given"}).`);
    }
    const issuedAt = systemClock.now();
    const tokens = { ...(await redeem(code, query.get("iss") ?? undefined)), issuedAt };
    const login = { authority, registered: configured ? undefined : client, scopes, tokens };
    await accounts.store.save(key, JSON.stringify(login));
    return login;
  } finally {
    listener.close();
  }
}

/** OpenID providers give a refresh token only for `offline_access`. Asked for alone, it would replace their defaults. */
function scopeToRequest({ metadata: { scopes_supported: known } }: Authority, scopes: string[]): string | undefined {
  if (scopes.length === 0) return undefined;
  const offline = Array.isArray(known) && known.includes("offline_access") ? ["offline_access"] : [];
  return [...new Set([...scopes, ...offline])].join(" ");
}

function awaitRedirect({ arrival }: RedirectListener): Promise<URLSearchParams> {
  return new Promise((resolve, reject) => {
    const giveUp = () => reject(new Error(`Nobody signed in within ${PATIENCE_MINUTES} minutes.`));
    void arrival.then(resolve).finally(systemClock.after(PATIENCE_MINUTES * 60_000, giveUp));
  });
}
