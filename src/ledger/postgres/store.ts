import { randomUUID } from "node:crypto";
import pg from "pg";
import { parseJson } from "../../common/json.js";
import { afterBatches, batched } from "../batches.js";
import { regexFor } from "../name-patterns.js";
import type { Rights } from "../schema.js";
import {
  type Append,
  closedLedger,
  type Dialect,
  type Lookup,
  type Row,
  type Session,
  type Store,
  toStored,
  type Work,
  type WriteOptions,
} from "../store.js";
import { Address } from "./address.js";
import { appendAll } from "./append.js";
import { Client, CONNECT_TIMEOUT_MS, clientConfig, SESSION_SETTINGS } from "./client.js";
import { CHANNEL, listen } from "./listen.js";
import { migrate } from "./migrate.js";
import type { Protection } from "./tls.js";

const REFUSED_BY_HBA = "28000";
const POOL_SIZE = 10;
/** A notification holds under 8,000 bytes. */
const MAX_ANNOUNCED_ID_LENGTH = 1000;
const TAKE_YOUR_TIME = "SET LOCAL idle_in_transaction_session_timeout = 0";

const DIALECT: Dialect = {
  lockHeads: "FOR UPDATE",
  lock: "SELECT pg_advisory_xact_lock(hashtextextended(?, 0))",
  insertEvent: "INSERT INTO events VALUES (next_position(), ?, ?, ?, ?, ?, ?, ?, ?, ?)",
  settledPosition: "SELECT settled_position() AS position",
  afterCopy: `SELECT setval('positions', greatest(settled_position(), 1)),
    setval(pg_get_serial_sequence('runs', 'number'), coalesce((SELECT max(number) FROM runs), 1))`,
  indexOf: "strpos",
  indexedBy: () => "",
  contains: (column, text) => [`${column} ~ ?`, regexFor(text)],
};

export class PostgresStore implements Store {
  readonly dialect = DIALECT;
  readonly location: string;
  readonly #address: Address;
  readonly #config: pg.ClientConfig;
  readonly #pool: pg.Pool;
  /** Tells this handle's notifications from those of others. */
  readonly #sender = randomUUID();
  readonly #underWay = new Set<Promise<unknown>>();
  readonly #finders = new Map<Lookup, (key: string) => Promise<Row | undefined>>();
  #closing: Promise<void> | undefined;

  private constructor(address: Address, protection: Protection) {
    this.location = address.location;
    this.#address = address;
    this.#config = clientConfig(address, protection);
    this.#pool = new pg.Pool({
      ...this.#config,
      max: POOL_SIZE,
      allowExitOnIdle: true,
      // A lost connection fails its next query or leaves the pool. Unheard, its event would end the process.
      onConnect: (client) => client.on("error", () => {}).query(SESSION_SETTINGS),
    }).on("error", () => {});
  }

  static async open(url: string, rights: Rights): Promise<Store> {
    const store = await PostgresStore.#negotiate(new Address(url));
    try {
      await store.#borrow((client) => migrate(client, store.location, rights));
      return store;
    } catch (error) {
      await store.close();
      throw error;
    }
  }

  /** Takes the first protection that the server accepts. Every later connection has the same. */
  static async #negotiate(address: Address): Promise<PostgresStore> {
    const deadline = performance.now() + CONNECT_TIMEOUT_MS;
    let failure: unknown;
    for (const protection of address.protections) {
      const store = new PostgresStore(address, protection);
      try {
        (await store.#pool.connect()).release();
        if (protection.warning) process.emitWarning(protection.warning);
        return store;
      } catch (error) {
        failure = error;
        await store.close();
        // Of the server's own refusals, only one by pg_hba.conf can depend on TLS. A password is not sent again.
        const isFinal = error instanceof pg.DatabaseError && error.code !== REFUSED_BY_HBA;
        if (isFinal || performance.now() >= deadline) break;
      }
    }
    throw address.explain(failure);
  }

  read<T>(work: () => Work<T>): Promise<T> {
    return this.#borrow((client) => client.run(work()));
  }

  find<T>(lookup: Lookup, key: string): Promise<T | undefined> {
    const find = this.#finders.get(lookup) ?? batched((keys: readonly string[]) => this.#findAll(lookup, keys));
    this.#finders.set(lookup, find);
    return find(key) as Promise<T | undefined>;
  }

  readonly append = batched((appends: readonly Append[]) => {
    const announced = appends.map((append) => ({ notification: this.#notification(append.head.run_id), ...append }));
    return this.#borrow((client) => appendAll(client, announced));
  });

  write<T>(work: () => Work<T>, { announce }: WriteOptions<T>): Promise<T> {
    const end = (result: T) => {
      const runId = announce?.(result);
      return runId === undefined
        ? "COMMIT"
        : `NOTIFY ${CHANNEL}, ${pg.escapeLiteral(this.#notification(runId))}; COMMIT`;
    };
    return this.#borrow((client) => client.transact("BEGIN", () => client.run(work()), end));
  }

  snapshot<T>(use: (read: Session) => Promise<T>): Promise<T> {
    return this.#lend(`BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; ${TAKE_YOUR_TIME}`, use);
  }

  exclusively<T>(use: (write: Session) => Promise<T>): Promise<T> {
    // Every new chain reads the table `ledger` first, so none can start meanwhile.
    return this.#lend(`BEGIN; ${TAKE_YOUR_TIME}; LOCK TABLE ledger IN ACCESS EXCLUSIVE MODE`, use);
  }

  watch(listener: (runId: string | undefined) => void): () => void {
    return listen(this.#config, (payload) => {
      const message = parseJson(payload ?? "");
      const [sender, runId] = Array.isArray(message) ? message : [];
      if (sender !== this.#sender) listener(typeof runId === "string" && runId !== "" ? runId : undefined);
    });
  }

  /** A pool that is ending never answers those who still wait for a connection, so they are served first. */
  async close(): Promise<void> {
    await afterBatches();
    this.#closing ??= Promise.allSettled(this.#underWay).then(() => this.#pool.end());
    return this.#closing;
  }

  async #findAll({ select, column }: Lookup, keys: readonly string[]): Promise<(Row | undefined)[]> {
    const sql = `${select} WHERE ${column} = ANY($1)`;
    const rows = await this.#borrow((client) => client.queryWithLists(sql, [[...new Set(keys)].map(toStored)]));
    const byKey = new Map(rows.map((row) => [row[column], row]));
    return keys.map((key) => byKey.get(key));
  }

  #notification(runId: string): string {
    return JSON.stringify([this.#sender, runId.length > MAX_ANNOUNCED_ID_LENGTH ? "" : runId]);
  }

  #lend<T>(begin: string, use: (session: Session) => Promise<T>): Promise<T> {
    return this.#borrow((client) => client.transact(begin, () => use((work) => client.run(work))));
  }

  async #borrow<T>(use: (client: Client) => Promise<T>): Promise<T> {
    if (this.#closing) throw closedLedger(this.location);
    const done = this.#connect().then((client) => use(client).finally(() => client.release()));
    this.#underWay.add(done);
    return done.finally(() => this.#underWay.delete(done));
  }

  async #connect(): Promise<Client> {
    try {
      return new Client(await this.#pool.connect(), this.#address);
    } catch (error) {
      throw this.#address.explain(error);
    }
  }
}
