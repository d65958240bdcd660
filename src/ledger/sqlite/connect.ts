import { existsSync, mkdirSync, statSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import Database from "better-sqlite3";
import { errorCodeOf, makePrivate, PRIVATE_FILE, PRIVATE_FOLDER } from "../files.js";
import { MIGRATIONS, noLedgerAt, notALedger, type Rights, refuseNewer, refuseOlder } from "../schema.js";
import { explainAddon } from "./failures.js";

/** "pawl" in ASCII. */
const APPLICATION_ID = 0x7061776c;
/** SQLite waits for a lock with the event loop stopped, so it waits briefly and the store tries again. */
const BUSY_TIMEOUT_MS = 10;
const CACHE_KIB = 2048;
/** A commit rewrites three pages whole, and a checkpoint waits for the disk: so small pages, and few checkpoints. */
const PAGE_BYTES = 2048;
const PAGES_PER_CHECKPOINT = 4000;
const WAL_KEPT_BYTES = 16 * 1024 * 1024;
const WORDS = { serial: "INTEGER", integer: "INTEGER", time: "INTEGER", id: "TEXT", clustered: "WITHOUT ROWID" };

/** SQLite would create the file readable by all, and gives its -wal and -shm files the same mode. */
export function prepareFile(path: string, create: boolean): void {
  const found = statSync(path, { throwIfNoEntry: false });
  // SQLite would take a file of one byte for an empty database, and overwrite it.
  if (found && (!found.isFile() || found.size === 1)) throw notALedger(path);
  if (found) return;
  if (!create) throw noLedgerAt(path);
  mkdirSync(dirname(path), { recursive: true, mode: PRIVATE_FOLDER });
  try {
    writeFileSync(path, "", { flag: "wx", mode: PRIVATE_FILE });
  } catch (error) {
    if (errorCodeOf(error) !== "EEXIST") throw error;
  }
}

/** Connects to a ledger in the current format. Nothing is written to a file before it is known to be ours. */
export function connect(path: string, rights: Rights): Database.Database {
  // The last writable connection to close folds a leftover WAL into the file, so the first look is read-only.
  if (existsSync(`${path}-wal`)) {
    const reader = open(path, true);
    try {
      const version = readVersion(reader);
      if (!rights.migrate) refuseOlder(version, path);
    } finally {
      reader.close();
    }
    // Side files that were created while the ledger was read-only would keep it so.
    protect(path);
  }
  const database = open(path, false);
  try {
    const version = readVersion(database);
    if (!rights.migrate) refuseOlder(version, path);
    protect(path);
    database.exec(`
      PRAGMA page_size = ${PAGE_BYTES}; PRAGMA wal_autocheckpoint = ${PAGES_PER_CHECKPOINT};
      PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON;
      PRAGMA cache_size = -${CACHE_KIB}; PRAGMA journal_size_limit = ${WAL_KEPT_BYTES};`);
    if (version < MIGRATIONS.length) database.transaction(migrate).immediate(database);
    return database;
  } catch (error) {
    database.close();
    throw error;
  }
}

function protect(path: string): void {
  for (const suffix of ["", "-wal", "-shm"]) makePrivate(path + suffix, path);
}

function open(path: string, readonly: boolean): Database.Database {
  // For a missing folder the library would throw an error that has no code.
  statSync(path);
  try {
    return new Database(path, { readonly, fileMustExist: true, timeout: BUSY_TIMEOUT_MS });
  } catch (error) {
    throw explainAddon(error) ?? error;
  }
}

function readVersion(database: Database.Database): number {
  const [application, version, objects] = database
    .prepare(
      "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema) FROM pragma_application_id, pragma_user_version",
    )
    .raw()
    .get() as [number, number, number];
  const isBlank = application === 0 && version === 0 && objects === 0;
  if (application !== APPLICATION_ID && !isBlank) throw notALedger(database.name);
  refuseNewer(version, database.name);
  return version;
}

function migrate(database: Database.Database): void {
  // Read again under the lock: a rival may have migrated meanwhile.
  for (const migration of MIGRATIONS.slice(readVersion(database))) database.exec(migration(WORDS));
  database.exec(`PRAGMA application_id = ${APPLICATION_ID}; PRAGMA user_version = ${MIGRATIONS.length};`);
}
