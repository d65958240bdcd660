import { renameSync } from "node:fs";
import { PawlError } from "../common/errors.js";
import type { Key } from "./key.js";
import { createKeyFile } from "./key-file.js";
import { Keyring, keyPath } from "./keyring.js";
import { type Environment, resolveLocation } from "./location.js";
import { openStore } from "./open.js";
import { insert, placeholders, query, queryOne, type Row, type Session, type Store, type Work } from "./store.js";

export interface CopyReport {
  /** Both without a password. */
  readonly from: string;
  readonly to: string;
  readonly runs: number;
  readonly events: number;
  /** Where the copy's key is, which is the original's key. Undefined when it comes from `PAWL_KEY`. */
  readonly keyFile: string | undefined;
}

const ROWS_PER_PAGE = 100;
/** Each table with the columns that order it. */
const TABLES = {
  runs: ["number"],
  heads: ["run_id"],
  patches: ["run_id", "revision"],
  events: ["position"],
  search_blocks: ["number"],
  versions: ["run_id", "name", "series", "number"],
  workflows: ["digest"],
  workflow_uses: ["run_id", "digest"],
  tokens: ["id"],
  logins: ["id"],
  conversations: ["id"],
  quotas: ["workflow", "rule"],
  quota_accounts: ["id"],
  spends: ["account", "number"],
};

/** Copies a ledger as it is at one moment into an empty one, all or nothing. Rows are not rewritten, so chains hold. */
export async function copyLedger(
  from: string,
  to: string,
  { env = process.env }: { env?: Environment } = {},
): Promise<CopyReport> {
  const source = await openStore(resolveLocation(from, env), { create: false, migrate: true });
  try {
    const key = (await Keyring.open(source, env)).require();
    const target = await openStore(resolveLocation(to, env), { create: true, migrate: true });
    try {
      return await copyStore(source, target, key, env);
    } finally {
      await target.close();
    }
  } finally {
    await source.close();
  }
}

function copyStore(source: Store, target: Store, key: Key, env: Environment): Promise<CopyReport> {
  const keyFile = env.PAWL_KEY ? undefined : keyPath(target.location, key.check, env);
  return source.snapshot((read) =>
    target.exclusively(async (write) => {
      await write(requireEmpty(target.location));
      const copied: Record<string, number> = {};
      for (const [table, order] of Object.entries(TABLES)) copied[table] = await copyTable(read, write, table, order);
      const floor = (await read(queryOne("SELECT position_floor FROM ledger")))?.position_floor ?? 0;
      await write(query("UPDATE ledger SET key_check = ?, position_floor = ?", key.check, floor));
      if (target.dialect.afterCopy) await write(query(target.dialect.afterCopy));
      if (keyFile) installKey(keyFile, key);
      return {
        from: source.location,
        to: target.location,
        runs: copied.runs ?? 0,
        events: copied.events ?? 0,
        keyFile,
      };
    }),
  );
}

function* requireEmpty(location: string): Work<void> {
  for (const table of Object.keys(TABLES)) {
    if (!(yield* queryOne(`SELECT 1 AS present FROM ${table} LIMIT 1`))) continue;
    throw new PawlError("refused", `The ledger at ${location} is not empty, so nothing was copied.`, {
      hint: "Copy to a new file or a new database.",
    });
  }
}

async function copyTable(read: Session, write: Session, table: string, order: readonly string[]): Promise<number> {
  let copied = 0;
  let last: Row | undefined;
  do {
    const after = last ? `WHERE (${order.join()}) > (${placeholders(order.length)})` : "";
    const cursor = last ? order.map((column) => last?.[column] ?? null) : [];
    const page = await read(
      query(`SELECT * FROM ${table} ${after} ORDER BY ${order.join()} LIMIT ${ROWS_PER_PAGE}`, ...cursor),
    );
    await write(insert(table, ...page));
    copied += page.length;
    last = page.at(-1);
  } while (last);
  return copied;
}

/** An empty ledger may have been given a key of its own already. That one is set aside, never overwritten. */
function installKey(path: string, key: Key): void {
  const present = createKeyFile(path, key);
  if (present.check === key.check) return;
  renameSync(path, `${path}.${present.check.slice(0, 12)}.old`);
  createKeyFile(path, key);
}
