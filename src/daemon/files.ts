import { createHash } from "node:crypto";
import { mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { PawlError } from "../common/errors.js";
import { isPrivateFolder, sharedTemporaryFolder } from "../common/paths.js";
import { dataFolder, isPostgresUrl, resolveLocation } from "../ledger/location.js";

/** macOS allows 104 bytes and Linux 108, each with a closing zero. */
const LONGEST_SOCKET_PATH_BYTES = 100;
const MOST_REPLICAS_PER_HOME = 8;
const PRIVATE_FOLDER = 0o700;
const IS_WINDOWS = process.platform === "win32";

/** The files of one daemon. Any process can work them out from the ledger and `PAWL_HOME`. */
export interface DaemonFiles {
  readonly socket: string;
  readonly lock: string;
  /** What outlives a restart: the port and the cockpit's sign-ins. */
  readonly state: string;
}

/** The files of each daemon that a ledger can have here: one for SQLite, and several for the replicas on PostgreSQL. */
export function instancesOf(ledger: string | undefined): DaemonFiles[] {
  const stem = stemOf(ledger);
  return Array.from({ length: isPostgresUrl(resolveLocation(ledger)) ? MOST_REPLICAS_PER_HOME : 1 }, (_, index) => {
    const base = index ? `${stem}-${index + 1}` : stem;
    return { socket: socketAt(base), lock: `${base}.lock`, state: `${base}.json` };
  });
}

export function logOf(ledger: string | undefined): string {
  return `${stemOf(ledger)}.log`;
}

export function makeFolderOf(path: string): void {
  try {
    mkdirSync(dirname(path), { recursive: true, mode: PRIVATE_FOLDER });
  } catch (cause) {
    const hint = "Set PAWL_HOME to a folder that you can write to.";
    throw new PawlError("invalid_input", `The folder ${dirname(path)} could not be created.`, { hint, cause });
  }
}

/** Whether the socket is where no other user could have put one of their own. */
export function isInOwnFolder(socket: string): boolean {
  return IS_WINDOWS || dirname(socket) !== sharedTemporaryFolder() || isPrivateFolder(dirname(socket));
}

function stemOf(ledger: string | undefined): string {
  const location = resolveLocation(ledger);
  // A new password must not hide the daemon that was started with the old one.
  const identity = isPostgresUrl(location) ? location.replace(/^[^/]*\/\/(.*@)?/, "") : location;
  return join(dataFolder(), `daemon-${shortHash(identity)}`);
}

function socketAt(base: string): string {
  if (IS_WINDOWS) return `\\\\.\\pipe\\pawl-${shortHash(base)}`;
  const socket = `${base}.sock`;
  const fits = Buffer.byteLength(socket) <= LONGEST_SOCKET_PATH_BYTES;
  return fits ? socket : join(sharedTemporaryFolder(), `${shortHash(base)}.sock`);
}

function shortHash(text: string): string {
  return createHash("sha256").update(text).digest("hex").slice(0, 12);
}
