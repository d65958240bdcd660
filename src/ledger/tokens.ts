import { hash, randomBytes } from "node:crypto";
import type { TokenGrant } from "./ledger.js";
import { insert, type Lookup, query, type Store, type Work } from "./store.js";

/** The redactor knows a token by this. */
const PREFIX = "pawl_tk_";
const BY_HASH: Lookup = { select: "SELECT * FROM tokens", column: "hash" };

interface TokenRow {
  id: string;
  role: TokenGrant["role"];
  workflow: string | null;
  run: string | null;
  created_at: number;
  name: string | null;
  groups_held: string;
  claims: string;
  expires_at: number | null;
}

export function isTokenId(text: string): boolean {
  return /^t[\da-f]{12}$/.test(text);
}

export function* createToken(grant: Omit<TokenGrant, "id">): Work<{ id: string; token: string }> {
  const id = `t${randomBytes(6).toString("hex")}`;
  const token = PREFIX + randomBytes(32).toString("base64url");
  yield* insert("tokens", {
    id,
    hash: hashOf(token),
    role: grant.role,
    workflow: grant.workflow ?? null,
    run: grant.run ?? null,
    created_at: grant.createdAt,
    name: grant.name ?? null,
    groups_held: JSON.stringify(grant.groups ?? []),
    claims: JSON.stringify(grant.claims ?? {}),
    expires_at: grant.expiresAt ?? null,
  });
  return { id, token };
}

export async function findToken(store: Store, token: string): Promise<TokenGrant | undefined> {
  const row = await store.find<TokenRow>(BY_HASH, hashOf(token));
  return row && toGrant(row);
}

export function* listTokens(): Work<TokenGrant[]> {
  return (yield* query<TokenRow>("SELECT * FROM tokens ORDER BY created_at, id")).map(toGrant);
}

export function* revokeToken(id: string): Work<boolean> {
  return (yield* query("DELETE FROM tokens WHERE id = ? RETURNING id", id)).length > 0;
}

/** A token is 256 random bits, so a slow or salted hash would add nothing. */
function hashOf(token: string): string {
  return hash("sha256", token);
}

function toGrant(row: TokenRow): TokenGrant {
  return {
    id: row.id,
    role: row.role,
    workflow: row.workflow ?? undefined,
    run: row.run ?? undefined,
    createdAt: row.created_at,
    name: row.name ?? undefined,
    groups: row.groups_held === "[]" ? undefined : JSON.parse(row.groups_held),
    claims: row.claims === "{}" ? undefined : JSON.parse(row.claims),
    expiresAt: row.expires_at ?? undefined,
  };
}
