import { messageOf, PawlError } from "../../common/errors.js";
import { errorCodeOf } from "../files.js";
import { notALedger } from "../schema.js";

const HINTS: readonly [RegExp, string][] = [
  [/^(?:SQLITE_FULL|SQLITE_IOERR|ENOSPC|EDQUOT)/, "Free some space on that disk, and check that it is healthy."],
  [/^SQLITE_CORRUPT/, "The file is damaged. Restore it from a backup, or choose another ledger with --ledger."],
  [/^SQLITE_CONSTRAINT/, "Run `pawl verify`: the ledger seems to have been changed outside pawl."],
];
const ACCESS_HINT = "Let this user read and write the file and its folder, or choose another ledger with --ledger.";

export function isBusy(error: unknown): boolean {
  return /^SQLITE_(?:BUSY|LOCKED|PROTOCOL)/.test(errorCodeOf(error));
}

/** Whether SQLite or the file system raised it, rather than our own code. */
export function isStoreFailure(error: unknown): boolean {
  return errorCodeOf(error).startsWith("SQLITE_") || (error instanceof Error && "syscall" in error);
}

export function explain(cause: unknown, path: string): PawlError {
  const code = errorCodeOf(cause);
  if (code === "SQLITE_NOTADB") return notALedger(path);
  if (isBusy(cause)) {
    return new PawlError("ledger_unavailable", `Another program keeps the ledger at ${path} locked.`, {
      hint: "Close whatever has a transaction open on it, such as a database browser or a suspended pawl.",
      cause,
    });
  }
  const hint = HINTS.find(([codes]) => codes.test(code))?.[1] ?? ACCESS_HINT;
  return new PawlError("ledger_unavailable", `The ledger at ${path} cannot be used: ${messageOf(cause)}.`, {
    hint,
    cause,
  });
}

/** The addon is loaded by the first connection. The loader marks a missing one only by the paths that it tried. */
export function explainAddon(cause: unknown): PawlError | undefined {
  if (errorCodeOf(cause) !== "ERR_DLOPEN_FAILED" && !(cause instanceof Error && "tries" in cause)) return undefined;
  const message = `better-sqlite3 was not built for this Node.js (${process.version}, ${process.execPath}).`;
  return new PawlError("ledger_unavailable", message, {
    hint: "Start pawl with the Node.js that installed it, by its absolute path, or run `npm rebuild better-sqlite3` with this one.",
    cause,
  });
}
