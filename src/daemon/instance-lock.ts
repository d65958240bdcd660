import Database from "better-sqlite3";
import { messageOf, PawlError } from "../common/errors.js";
import { findDaemons } from "./control.js";
import { type DaemonFiles, instancesOf, makeFolderOf } from "./files.js";

interface InstanceLock {
  readonly files: DaemonFiles;
  release(): void;
}

/** Locks one daemon's files for this process. A further replica in the same home must name a port of its own. */
export async function lockInstance(ledger: string | undefined, port: number | undefined): Promise<InstanceLock> {
  const running = await findDaemons(ledger);
  const instances = instancesOf(ledger);
  const rival = running.find(({ url }) => port === undefined || Number(new URL(url).port) === port);
  for (const files of rival ? [] : instances.slice(0, port === undefined ? 1 : undefined)) {
    const release = tryLock(files.lock);
    if (release) return { files, release };
  }
  const other = rival ?? running[0];
  const which = other ? `is already running, as process ${other.pid} at ${other.url}` : "is starting or stopping";
  throw new PawlError("refused", `A daemon for this ledger ${which}.`, {
    hint: `Stop it first with \`pawl daemon stop\`${instances.length > 1 ? ", or give this replica its own --port" : ""}.`,
  });
}

/** Node has no file locks, and SQLite has them on every system. The lock ends with the process, however that ends. */
function tryLock(path: string): (() => void) | undefined {
  makeFolderOf(path);
  let file: Database.Database | undefined;
  try {
    file = new Database(path, { timeout: 0 });
    file.exec("PRAGMA journal_mode = MEMORY; BEGIN IMMEDIATE");
    return () => void file?.close();
  } catch (cause) {
    file?.close();
    if (cause instanceof Database.SqliteError && cause.code === "SQLITE_BUSY") return undefined;
    const hint = "Set PAWL_HOME to a folder that you can write to, or delete the file if no daemon is running.";
    throw new PawlError("invalid_input", `${path} could not be locked: ${messageOf(cause)}`, { hint, cause });
  }
}
