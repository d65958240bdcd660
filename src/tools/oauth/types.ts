import type { JsonObject } from "../../common/json.js";

/** The longest that one request to an authorization server may take. */
export const OAUTH_REQUEST_MS = 15_000;

/** An authorization server, as it was discovered for one MCP server. */
export interface Authority {
  readonly issuer: string;
  /** Its description of itself (RFC 8414). */
  readonly metadata: JsonObject;
  /** The MCP server's name there, to which tokens are bound (RFC 8707). */
  readonly resource: string | undefined;
}

export interface OAuthClient {
  readonly id: string;
  readonly secret?: string;
  readonly authMethod?: string;
}

export interface Tokens {
  readonly access: string;
  readonly refresh?: string;
  readonly lifetimeMs?: number;
}

/** The authorization server will never accept this grant or this client, so asking again is of no use. */
export class GrantRefusal extends Error {}

/** Supplies the bearer token for one server. */
export interface Authorizer {
  /** What `prepare` last found. */
  readonly token: string | undefined;
  /** Gets a token that is fit to send, if one can be had. Rejects with the cause and the cure when it must and can't. */
  prepare(): Promise<void>;
  /** The server answered 401 to a request with this token, or with none. Resolves to whether another may be had. */
  noteRefusal(token: string | undefined): Promise<boolean>;
  /** What the user can do about a 401, or a 403 that names `scope`. */
  advice(scope?: string): string;
  close(): Promise<void>;
}
