import type { ConversationMarks } from "./ledger.js";
import { type Dialect, lock, placeholders, query, type Work } from "./store.js";

/** Each of these conversations with its marks. One that has none has no row. */
export function* readMarks(ids: readonly string[]): Work<Map<string, string[]>> {
  const sql = `SELECT id, marks FROM conversations WHERE id IN (${placeholders(ids.length)})`;
  const rows = yield* query<{ id: string; marks: string }>(sql, ...ids);
  const marks = new Map(ids.map((id): [string, string[]] => [id, []]));
  for (const row of rows) marks.set(row.id, JSON.parse(row.marks));
  return marks;
}

/** Whether the conversations still have the marks that a change was judged on. They keep them until the commit ends. */
export function* holdMarks(dialect: Dialect, conversations: readonly ConversationMarks[]): Work<boolean> {
  // In one order everywhere, so that two commits cannot deadlock.
  const ids = conversations.map(({ id }) => id).sort();
  for (const id of ids) yield* lock(dialect, `conversation ${id}`);
  const stored = yield* readMarks(ids);
  return conversations.every(({ id, expected }) => isSame(stored.get(id), expected));
}

export function* saveMarks(conversations: readonly ConversationMarks[]): Work<void> {
  for (const { id, marks } of conversations.filter(changesMarks)) {
    yield* query("DELETE FROM conversations WHERE id = ?", id);
    if (marks.length) yield* query("INSERT INTO conversations (id, marks) VALUES (?, ?)", id, JSON.stringify(marks));
  }
}

export function changesMarks({ expected, marks }: ConversationMarks): boolean {
  return !isSame(expected, marks);
}

function isSame(a: readonly string[] | undefined, b: readonly string[]): boolean {
  return JSON.stringify(a) === JSON.stringify(b);
}
