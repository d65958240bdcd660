import type Database from "better-sqlite3";
import type { Rights } from "../schema.js";
import type { Lookup, Result, Row, Statement, Value, Work } from "../store.js";
import { connect } from "./connect.js";

interface Prepared {
  readonly statement: Database.Statement;
  /** Absent when it returns no rows. */
  readonly columns: readonly string[] | undefined;
}

/** One open database with its prepared statements. */
export class Connection {
  readonly #database: Database.Database;
  readonly #prepared = new Map<string | Lookup, Prepared>();
  #syncs = true;

  constructor(path: string, rights: Rights) {
    this.#database = connect(path, rights);
  }

  run<T>(work: Work<T>): T {
    let next = work.next();
    while (!next.done) next = work.next(this.send(next.value));
    return next.value;
  }

  transact<T>(use: () => T, sync: boolean): T {
    this.beginWriting(sync);
    try {
      const result = use();
      this.execute("COMMIT");
      return result;
    } finally {
      this.rollBack();
    }
  }

  beginWriting(sync: boolean): void {
    if (sync !== this.#syncs) this.#database.exec(`PRAGMA synchronous = ${sync ? "FULL" : "NORMAL"}`);
    this.#syncs = sync;
    // Taking the write lock at once means that a busy ledger is met here, before any work is done.
    this.execute("BEGIN IMMEDIATE");
  }

  rollBack(): void {
    if (this.#database.inTransaction) this.execute("ROLLBACK");
  }

  execute(sql: string): Row[] {
    return this.send({ sql, parameters: [] }).rows;
  }

  close(): void {
    this.#database.close();
  }

  send({ sql, parameters }: Statement): Result {
    return this.#perform(this.#prepared.get(sql) ?? this.#prepare(sql, sql), parameters);
  }

  find(lookup: Lookup, key: Value): Row[] {
    const prepared = this.#prepared.get(lookup) ?? this.#prepare(lookup, `${lookup.select} WHERE ${lookup.column} = ?`);
    return this.#perform(prepared, [key]).rows;
  }

  #perform({ statement, columns }: Prepared, parameters: readonly Value[]): Result {
    if (!columns) return { rows: [], changed: statement.run(...parameters).changes };
    const rows = (statement.all(...parameters) as Row[string][][]).map((values) => {
      const row: Row = {};
      for (const [index, column] of columns.entries()) row[column] = values[index] ?? null;
      return row;
    });
    return { rows, changed: 0 };
  }

  /** Rows are fetched as lists and named here, which is quicker than the addon's way of making objects. */
  #prepare(name: string | Lookup, sql: string): Prepared {
    const statement = this.#database.prepare(sql);
    const columns = statement.reader
      ? statement
          .raw()
          .columns()
          .map(({ name }) => name)
      : undefined;
    this.#prepared.set(name, { statement, columns });
    return { statement, columns };
  }
}
