import { copyFileSync, cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { sql, startPostgres } from "../support/postgres.js";

export const inRelease = (path) => fileURLToPath(new URL(path, import.meta.url));
export const readStored = (name) => JSON.parse(readFileSync(inRelease(`stored/${name}`), "utf8"));

export const KEY = "the-key-of-the-release-fixtures";
export const PASSWORD = "correct-horse-battery";
export const LONG_NOTE = "A long note. ".repeat(400);

/** Copies the user's files to `folder`, and returns the environment that they need. */
export function installProject(folder, modelUrl = "http://127.0.0.1/unused") {
  cpSync(inRelease("project"), folder, { recursive: true });
  return { PAWL_KEY: KEY, UPSTREAM: inRelease("../support/upstream.js"), MODEL_URL: modelUrl };
}

/** Restores the released ledger of a store, and resolves to its location. */
export async function restoreLedger(store, folder, onFinished) {
  if (store === "sqlite") {
    copyFileSync(inRelease("stored/ledger.sqlite"), join(folder, "ledger.db"));
    return join(folder, "ledger.db");
  }
  const postgres = await startPostgres();
  onFinished(() => postgres.remove());
  const url = await postgres.createDatabase();
  await sql(url, readFileSync(inRelease("stored/ledger.sql"), "utf8"));
  return url;
}
