import type { JsonObject } from "./json.js";

/** Weakest first. */
export const ROLES = ["agent", "approver", "operator"] as const;
export type Role = (typeof ROLES)[number];

/** What an expression reads as `caller`. */
export type Caller = {
  readonly id: string;
  readonly name: string | null;
  readonly groups: string[];
  readonly claims: JsonObject;
};

/** Who sent a request, as their token says. */
export type Identity = Caller & {
  /** What tells approvers apart: a JWT's subject or a token's name. Without one, the sender counts as no person. */
  readonly person?: string;
};

/** A sender of whom only the id is known. */
export function anonymous(id: string): Identity {
  return { id, name: null, groups: [], claims: {} };
}

/** Whoever uses stdio, a command or the daemon's socket. */
export const LOCAL: Identity = anonymous("local");
