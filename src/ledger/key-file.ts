import { randomUUID } from "node:crypto";
import { linkSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { messageOf, PawlError } from "../common/errors.js";
import { errorCodeOf, makePrivate, PRIVATE_FILE, PRIVATE_FOLDER, syncFolder } from "./files.js";
import { Key } from "./key.js";

const MIN_KEY_LENGTH = 16;

export function parseKey(text: string, source: string): Key {
  if (text.trim().length >= MIN_KEY_LENGTH) return new Key(text.trim());
  throw new PawlError("key_unavailable", `${source} is too short to be a key: it needs ${MIN_KEY_LENGTH} characters.`, {
    hint: "Restore the ledger's key. For a new ledger, use the output of `openssl rand -hex 32`.",
  });
}

export function readKeyFile(path: string): Key | undefined {
  let text: string;
  try {
    text = readFileSync(path, "utf8");
  } catch (cause) {
    if (errorCodeOf(cause) === "ENOENT") return undefined;
    throw unusable(path, cause);
  }
  makePrivate(path);
  return parseKey(text, `The content of ${path}`);
}

/** Returns the key that is in the file afterwards, which is a rival's if that came first. */
export function createKeyFile(path: string, key: Key): Key {
  const draft = `${path}.${randomUUID()}`;
  try {
    mkdirSync(dirname(path), { recursive: true, mode: PRIVATE_FOLDER });
    try {
      writeFileSync(draft, `${key.reveal()}\n`, { mode: PRIVATE_FILE, flag: "wx", flush: true });
      // A link appears whole or not at all and, unlike a rename, never replaces a file.
      linkSync(draft, path);
    } finally {
      rmSync(draft, { force: true });
    }
    syncFolder(dirname(path));
  } catch (cause) {
    if (errorCodeOf(cause) !== "EEXIST") throw unusable(path, cause);
  }
  const stored = readKeyFile(path);
  if (!stored) throw unusable(path, "it leads to no file");
  return stored;
}

function unusable(path: string, cause: unknown): PawlError {
  return new PawlError("key_unavailable", `The key file ${path} cannot be used: ${messageOf(cause)}`, {
    hint: "Let this user read and write there, or give the key in PAWL_KEY.",
    cause,
  });
}
