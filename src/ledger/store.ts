import { PawlError } from "../common/errors.js";
import { parseJson } from "../common/json.js";
import type { EventRow, HeadRow } from "./rows.js";

export type Value = string | number | null;
export type Row = Record<string, Value>;

export interface Statement {
  /** With a `?` for each parameter. The text is one of a fixed few, so stores keep it prepared. */
  readonly sql: string;
  readonly parameters: readonly Value[];
}

export interface Result {
  readonly rows: Row[];
  /** How many rows a statement that returns none has changed. */
  readonly changed: number;
}

/**
 * Database logic as a generator that yields statements and is sent their results. SQLite runs it synchronously and
 * PostgreSQL over the wire, so it is written once. A store may start it again, so repeating it must do no harm.
 */
export type Work<T> = Generator<Statement, T, Result>;

/** The little SQL that the two databases do not share. */
export interface Dialect {
  /** Follows a SELECT, to hold the heads that it reads until the transaction ends. */
  readonly lockHeads: string;
  /** A statement that holds a lock of the given name until the transaction ends, where writers can overlap. */
  readonly lock: string | undefined;
  /** Inserts an event at the next position, given its other columns. */
  readonly insertEvent: string;
  /** Selects the `position` up to which every event is committed. */
  readonly settledPosition: string;
  /** A statement that makes new positions and run numbers follow those that were copied in. */
  readonly afterCopy: string | undefined;
  /** The function of a text and a part that gives the part's place, or 0. */
  readonly indexOf: string;
  indexedBy(index: string): string;
  /** A condition that a column holds a text in any case, and the condition's one parameter. */
  contains(column: string, text: string): [condition: string, pattern: string];
}

/** A query for the one row that has a given key. */
export interface Lookup {
  /** Up to its WHERE. It selects `column` too. */
  readonly select: string;
  readonly column: string;
}

/** One event to add to a chain, provided that its stored head is still `before`. */
export interface Append {
  readonly before: HeadRow;
  readonly head: HeadRow;
  readonly event: Omit<EventRow, "position">;
}

export interface WriteOptions<T> {
  readonly sync: boolean;
  /** What to tell other processes, given the result: a run's id, "" for a change to no run, or nothing. */
  readonly announce?: (result: T) => string | undefined;
}

export interface Store {
  /** Without a password. */
  readonly location: string;
  readonly dialect: Dialect;
  /** Runs each statement on its own. */
  read<T>(work: () => Work<T>): Promise<T>;
  /** A store may fetch the rows of several keys at once, but never with a query that began before it was asked. */
  find<T>(lookup: Lookup, key: string): Promise<T | undefined>;
  /** Applies all statements or none. Other work may share the transaction. */
  write<T>(work: () => Work<T>, options: WriteOptions<T>): Promise<T>;
  /** The commonest write, without the cost of the general one. Resolves to false when it stored nothing. */
  append(append: Append): Promise<boolean>;
  /** Lends `use` a reader that sees the ledger as it was at one moment. Nothing else may use the store meanwhile. */
  snapshot<T>(use: (read: Session) => Promise<T>): Promise<T>;
  /** Lends `use` one long transaction. Nothing else may use the store meanwhile. */
  exclusively<T>(use: (write: Session) => Promise<T>): Promise<T>;
  /** Reports the commits of other handles until it is stopped. */
  watch(listener: (runId: string | undefined) => void): () => void;
  close(): Promise<void>;
}

export type Session = <T>(work: Work<T>) => Promise<T>;

/** Marks text that is stored as JSON, because PostgreSQL refuses NUL and UTF-8 has no lone surrogates. */
const ESCAPED = "\x01";
// biome-ignore lint/suspicious/noControlCharactersInRegex: these are the characters to be found
const UNSTORABLE = /[\x00\x01\p{Surrogate}]/u;

export function statement(sql: string, ...parameters: Value[]): Statement {
  return { sql, parameters: parameters.map(toStored) };
}

export function* query<T = Row>(sql: string, ...parameters: Value[]): Work<T[]> {
  return fromStored<T>((yield statement(sql, ...parameters)).rows);
}

/** Undoes `toStored`, in place. */
export function fromStored<T = Row>(rows: Row[]): T[] {
  for (const row of rows) {
    for (const column in row) {
      const value = row[column];
      if (typeof value === "string" && value.startsWith(ESCAPED)) row[column] = String(parseJson(value.slice(1)));
    }
  }
  return rows as T[];
}

export function* queryOne<T = Row>(sql: string, ...parameters: Value[]): Work<T | undefined> {
  return (yield* query<T>(sql, ...parameters))[0];
}

/** The rows all have the same columns. */
export function* insert(table: string, ...rows: Row[]): Work<void> {
  if (!rows[0]) return;
  const columns = Object.keys(rows[0]);
  const tuples = rows.map(() => `(${placeholders(columns.length)})`);
  yield* query(`INSERT INTO ${table} (${columns.join()}) VALUES ${tuples.join()}`, ...rows.flatMap(Object.values));
}

export function insertEvent(dialect: Dialect, event: Append["event"]): Statement {
  const { run_id, step, version, type, time, actor, hash, data, sealed } = event;
  return statement(dialect.insertEvent, run_id, step, version, type, time, actor, hash, data, sealed);
}

export function* lock(dialect: Dialect, name: string): Work<void> {
  if (dialect.lock) yield* query(dialect.lock, name);
}

export function placeholders(count: number): string {
  return Array(count).fill("?").join(", ");
}

export function closedLedger(location: string): PawlError {
  return new PawlError("ledger_unavailable", `The ledger at ${location} has been closed.`, { hint: "Open it again." });
}

export function toStored(value: Value): Value {
  return typeof value === "string" && UNSTORABLE.test(value) ? ESCAPED + JSON.stringify(value) : value;
}
