import type { Role } from "../../common/identity.js";
import type { JsonObject } from "../../common/json.js";

export interface TokenRequest {
  readonly role: Role;
  readonly workflow?: string;
  readonly run?: string;
  readonly name?: string;
  readonly groups?: string[];
  readonly claims?: Record<string, string>;
  /** How long it lasts, such as `90d`. */
  readonly expires?: string;
}

export interface TokenSummary {
  readonly id: string;
  readonly role: TokenRequest["role"];
  readonly workflow: string | null;
  readonly run: string | null;
  readonly createdAt: string;
  /** These are present where the token was given them. */
  readonly name?: string;
  readonly groups?: string[];
  readonly claims?: JsonObject;
  readonly expiresAt?: string;
}
