import type { Identity, Role } from "../common/identity.js";
import type { TokenGrant } from "../ledger/index.js";

/** Who the bearer of a token or a JWT is, and what they may do. */
export interface Grant {
  /** Whose runs they may use: a token's id, or an issuer and a subject. */
  readonly owner: string;
  readonly identity: Identity;
  readonly roles: readonly Role[];
  readonly expiresAt?: number;
  /** Set for one of Pawl's own tokens, which can be revoked, and limited to a workflow or a run. */
  readonly token?: TokenGrant;
}

export function grantOfToken(token: TokenGrant): Grant {
  const { id, role, name, groups = [], claims = {}, expiresAt } = token;
  return {
    owner: id,
    identity: { id, name: name ?? null, groups, claims, person: name },
    roles: [role],
    expiresAt,
    token,
  };
}

/** An operator may do all that the other roles may. */
export function hasRole({ roles }: Grant, role: Role): boolean {
  return roles.includes(role) || roles.includes("operator");
}

/** The OAuth scope that gives a JWT the role. */
export function scopeOf(role: Role): string {
  return `pawl:${role}`;
}
