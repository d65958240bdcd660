import pg from "pg";
import { fromStored, type Result, type Row, type Value, type Work } from "../store.js";
import type { Address } from "./address.js";
import type { Protection } from "./tls.js";

export const CONNECT_TIMEOUT_MS = 5000;
const QUERY_TIMEOUT_MS = 10_000;
/** The classes of SQLSTATE for a value that can't be stored, and for a broken constraint. */
const BAD_DATA = /^2[23]/;

/**
 * A stalled process loses its locks before those who wait for them give up. A commit is always flushed, since
 * otherwise a crash of the server would lose answered calls. Plans are kept from when the tables were small, so they
 * are made to use the indexes from the start.
 */
export const SESSION_SETTINGS = `
  SET search_path = pawl;
  SET default_transaction_isolation = 'read committed';
  SET idle_in_transaction_session_timeout = '8s';
  SET enable_seqscan = off; SET jit = off; SET extra_float_digits = 3;
  SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off';`;

export function clientConfig(address: Address, protection: Protection): pg.ClientConfig {
  const types = new pg.TypeOverrides();
  types.setTypeParser(pg.types.builtins.INT8, Number);
  return {
    connectionString: address.reveal(protection),
    ssl: protection.ssl,
    fallback_application_name: "pawl",
    connectionTimeoutMillis: CONNECT_TIMEOUT_MS,
    query_timeout: QUERY_TIMEOUT_MS,
    keepAlive: true,
    types,
  };
}

const prepared = new Map<string, { name: string; text: string }>();

/** A connection on loan from the pool. Whatever the driver throws comes out as `ledger_unavailable`. */
export class Client {
  /** Whether a statement failed for its data, and so surely changed nothing. */
  metBadData = false;
  readonly #client: pg.PoolClient;
  readonly #address: Address;
  #inDoubt = false;

  constructor(client: pg.PoolClient, address: Address) {
    this.#client = client;
    this.#address = address;
  }

  async run<T>(work: Work<T>): Promise<T> {
    let next = work.next();
    while (!next.done) next = work.next(await this.#send(toQuery(next.value.sql, [...next.value.parameters])));
    return next.value;
  }

  /** Runs a statement whose parameters, `$1` and so on, are lists of values in their stored form. */
  async queryWithLists(sql: string, lists: Value[][]): Promise<Row[]> {
    return fromStored((await this.#send(toQuery(sql, lists))).rows);
  }

  /** Runs statements that have no parameters, in one round trip. */
  async execute(text: string): Promise<void> {
    await this.#send({ text });
  }

  async transact<T>(begin: string, use: () => Promise<T>, end: (result: T) => string = () => "COMMIT"): Promise<T> {
    await this.execute(begin);
    try {
      const result = await use();
      await this.execute(end(result));
      return result;
    } catch (error) {
      if (!this.#inDoubt) await this.execute("ROLLBACK");
      throw error;
    }
  }

  /** After a failure nothing is known of the connection, so it is closed, which also rolls back. */
  release(): void {
    this.#client.release(this.#inDoubt);
  }

  async #send(query: pg.QueryConfig): Promise<Result> {
    try {
      const { rows, rowCount } = await this.#client.query<Row>(query);
      return { rows, changed: rowCount ?? 0 };
    } catch (error) {
      this.#inDoubt = true;
      this.metBadData = error instanceof pg.DatabaseError && BAD_DATA.test(error.code ?? "");
      throw this.#address.explain(error);
    }
  }
}

function toQuery(sql: string, values: unknown[]): pg.QueryConfig {
  let statement = prepared.get(sql);
  if (!statement) {
    let count = 0;
    statement = { name: `pawl_${prepared.size}`, text: sql.replaceAll("?", () => `$${++count}`) };
    prepared.set(sql, statement);
  }
  return { name: statement.name, text: statement.text, values };
}
