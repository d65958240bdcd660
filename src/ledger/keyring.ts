import { rmSync } from "node:fs";
import { join } from "node:path";
import { PawlError } from "../common/errors.js";
import { Key } from "./key.js";
import { createKeyFile, parseKey, readKeyFile } from "./key-file.js";
import { dataFolder, type Environment, isPostgresUrl } from "./location.js";
import { queryOne, type Store, type Work } from "./store.js";

/** Finds the one key that a ledger was started with. While it is missing, every use looks for it again. */
export class Keyring {
  readonly #check: string;
  readonly #path: string;
  readonly #env: Environment;
  #key: Key | undefined;
  #standIn: Key | undefined;

  private constructor(check: string, location: string, env: Environment) {
    this.#check = check;
    this.#path = keyPath(location, check, env);
    this.#env = env;
  }

  static async open(store: Store, env: Environment): Promise<Keyring> {
    const check = (await store.read(readKeyCheck)) ?? (await adoptKey(store, env));
    const keyring = new Keyring(check, store.location, env);
    keyring.find();
    return keyring;
  }

  require(): Key {
    this.#key ??= this.#load();
    return this.#key;
  }

  find(): Key | undefined {
    try {
      return this.require();
    } catch {
      return undefined;
    }
  }

  /** Logs and screens are masked even without the key. Nothing can be written then, so any key will do. */
  fingerprint(text: string): string {
    if (this.find()) return this.require().fingerprint(text);
    this.#standIn ??= new Key();
    return this.#standIn.fingerprint(text);
  }

  #load(): Key {
    const given = this.#env.PAWL_KEY;
    const key = given ? parseKey(given, "PAWL_KEY") : readKeyFile(this.#path);
    if (key?.check === this.#check) return key;
    if (given) {
      throw new PawlError("key_unavailable", "PAWL_KEY is not the key of this ledger.", {
        hint: `Set it to the key that the ledger was started with, or unset it to use ${this.#path}.`,
      });
    }
    const problem = key ? "is not the key of this ledger" : "is missing";
    throw new PawlError("key_unavailable", `The key file ${this.#path} ${problem}.`, {
      hint: "Restore the file, or give the key in PAWL_KEY. If the key is lost, start a new ledger with --ledger.",
    });
  }
}

export function* readKeyCheck(): Work<string | undefined> {
  return (yield* queryOne<{ key_check: string | null }>("SELECT key_check FROM ledger"))?.key_check ?? undefined;
}

/** A PostgreSQL ledger's key file is named after the key, because one database goes by many URLs. */
export function keyPath(location: string, check: string, env: Environment): string {
  return isPostgresUrl(location) ? join(dataFolder(env), `postgres-${check.slice(0, 12)}.key`) : `${location}.key`;
}

/** Gives a new ledger its key. The file is on disk before the ledger names it, so a crash cannot lose it. */
async function adoptKey(store: Store, env: Environment): Promise<string> {
  const fresh = new Key();
  const path = keyPath(store.location, fresh.check, env);
  const key = env.PAWL_KEY ? parseKey(env.PAWL_KEY, "PAWL_KEY") : createKeyFile(path, fresh);
  const adopt = "UPDATE ledger SET key_check = coalesce(key_check, ?) RETURNING key_check";
  const adopted = await store.write(() => queryOne<{ key_check: string }>(adopt, key.check), { sync: true });
  const check = adopted?.key_check ?? "";
  if (key.check === fresh.check && check !== fresh.check) rmSync(path, { force: true });
  return check;
}
