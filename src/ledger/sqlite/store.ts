import { setTimeout as sleep } from "node:timers/promises";
import { afterBatches, batched } from "../batches.js";
import { replaceHead } from "../heads.js";
import { globFor } from "../name-patterns.js";
import type { Rights } from "../schema.js";
import {
  type Append,
  closedLedger,
  type Dialect,
  fromStored,
  insertEvent,
  type Lookup,
  type Session,
  type Store,
  toStored,
  type Work,
  type WriteOptions,
} from "../store.js";
import { prepareFile } from "./connect.js";
import { Connection } from "./connection.js";
import { explain, isBusy, isStoreFailure } from "./failures.js";

const POLL_MS = 75;
const LOCK_PATIENCE_MS = 30_000;
const MAX_PAUSE_MS = 10;
const LAST_POSITION =
  "SELECT max(position_floor, coalesce((SELECT max(position) FROM events), 0)) AS position FROM ledger";

/** There is one writer at a time, so nothing needs a lock of its own and positions commit in order. */
const DIALECT: Dialect = {
  lockHeads: "",
  lock: undefined,
  insertEvent: `INSERT INTO events VALUES ((${LAST_POSITION}) + 1, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
  settledPosition: LAST_POSITION,
  afterCopy: undefined,
  indexOf: "instr",
  indexedBy: (index) => `INDEXED BY ${index}`,
  contains: (column, text) => [`${column} GLOB ?`, globFor(text)],
};

export class SqliteStore implements Store {
  readonly dialect = DIALECT;
  readonly location: string;
  #connection: Connection | undefined;
  #closed = false;
  readonly #rights: Rights;
  readonly #writeSynced = batched((works: readonly (() => Work<unknown>)[]) => this.#writeTogether(works));

  private constructor(path: string, rights: Rights) {
    this.#rights = rights;
    this.location = path;
  }

  static async open(path: string, rights: Rights): Promise<Store> {
    const store = new SqliteStore(path, rights);
    try {
      prepareFile(path, rights.create);
    } catch (error) {
      throw store.#recoverFrom(error);
    }
    await store.#attempt(() => {});
    return store;
  }

  read<T>(work: () => Work<T>): Promise<T> {
    return this.#attempt((connection) => connection.run(work()));
  }

  find<T>(lookup: Lookup, key: string): Promise<T | undefined> {
    return this.#attempt((connection) => fromStored<T>(connection.find(lookup, toStored(key)))[0]);
  }

  write<T>(work: () => Work<T>, { sync }: WriteOptions<T>): Promise<T> {
    return sync ? (this.#writeSynced(work) as Promise<T>) : this.#transact(work, false);
  }

  append({ before, head, event }: Append): Promise<boolean> {
    return this.#attempt((connection) =>
      connection.transact(
        () =>
          connection.send(replaceHead(before, head)).changed > 0 &&
          connection.send(insertEvent(DIALECT, event)).changed > 0,
        false,
      ),
    );
  }

  snapshot<T>(use: (read: Session) => Promise<T>): Promise<T> {
    return this.#lend((connection) => connection.execute("BEGIN"), use);
  }

  exclusively<T>(use: (write: Session) => Promise<T>): Promise<T> {
    return this.#lend((connection) => connection.beginWriting(true), use);
  }

  watch(listener: (runId: undefined) => void): () => void {
    let seen = this.#look();
    const timer = setInterval(() => {
      const now = this.#look();
      if (!now || (now.connection === seen?.connection && now.version === seen.version)) return;
      seen = now;
      listener(undefined);
    }, POLL_MS);
    return () => clearInterval(timer);
  }

  async close(): Promise<void> {
    await afterBatches();
    this.#closed = true;
    this.#disconnect();
  }

  #transact<T>(work: () => Work<T>, sync: boolean): Promise<T> {
    return this.#attempt((connection) => connection.transact(() => connection.run(work()), sync));
  }

  /** Writes that wait for the disk share a transaction, and so one sync. If one of them throws, each gets its own. */
  async #writeTogether(works: readonly (() => Work<unknown>)[]): Promise<unknown[]> {
    const results = await this.#attempt((connection) => {
      try {
        return connection.transact(() => works.map((work) => connection.run(work())), true);
      } catch (error) {
        if (works.length === 1 || isStoreFailure(error)) throw error;
        return undefined;
      }
    });
    return results ?? Promise.all(works.map((work) => this.#transact(work, true).catch((error) => error)));
  }

  /** The version moves when another connection commits, and means nothing across two connections. */
  #look() {
    try {
      const connection = this.#connect();
      return { connection, version: connection.execute("PRAGMA data_version")[0]?.data_version };
    } catch {
      // The next poll tries again, and whoever uses the ledger meanwhile is told what is wrong.
      return undefined;
    }
  }

  async #lend<T>(begin: (connection: Connection) => void, use: (session: Session) => Promise<T>): Promise<T> {
    await this.#attempt(begin);
    const connection = this.#connect();
    try {
      const result = await use(async (work) => connection.run(work));
      connection.execute("COMMIT");
      return result;
    } catch (error) {
      connection.rollBack();
      throw this.#recoverFrom(error);
    }
  }

  async #attempt<T>(use: (connection: Connection) => T): Promise<T> {
    for (let deadline: number | undefined; ; await sleep(Math.random() * MAX_PAUSE_MS)) {
      try {
        return use(this.#connect());
      } catch (error) {
        deadline ??= performance.now() + LOCK_PATIENCE_MS;
        if (!isBusy(error) || performance.now() > deadline) throw this.#recoverFrom(error);
      }
    }
  }

  #connect(): Connection {
    if (this.#closed) throw closedLedger(this.location);
    this.#connection ??= new Connection(this.location, this.#rights);
    return this.#connection;
  }

  /** A connection that found the file read-only stays so, and only a new one sees that the cause is gone. */
  #recoverFrom(error: unknown): unknown {
    if (!isStoreFailure(error)) return error;
    this.#disconnect();
    return explain(error, this.location);
  }

  #disconnect(): void {
    this.#connection?.close();
    this.#connection = undefined;
  }
}
