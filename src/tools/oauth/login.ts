import type { HttpServer } from "../../workflow/model.js";
import type { Authority, OAuthClient, Tokens } from "./types.js";

/** What `pawl login` stores. It is refreshed at the `authority` that issued it, whatever the server names later. */
export interface Login {
  readonly authority: Authority;
  /** Present when Pawl registered itself. Otherwise the workflow names the client. */
  readonly registered?: OAuthClient;
  readonly scopes: readonly string[];
  readonly tokens: IssuedTokens;
}

export interface IssuedTokens extends Tokens {
  readonly issuedAt: number;
}

const LONGEST_LEAD_MS = 60_000;

/** Whether the access token has expired, or is about to. */
export function isDueForRenewal({ issuedAt, lifetimeMs = Infinity }: IssuedTokens, now: number): boolean {
  return now >= issuedAt + lifetimeMs - Math.min(lifetimeMs / 10, LONGEST_LEAD_MS);
}

export function configuredClient({ oauth }: HttpServer): OAuthClient | undefined {
  return oauth?.clientId ? { id: oauth.clientId, secret: oauth.clientSecret } : undefined;
}
