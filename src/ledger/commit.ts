import type { Spend } from "../common/quotas.js";
import type { Secret } from "../redact/index.js";
import { maskWithBody, storeBody } from "./bodies.js";
import { hashEvent, hashListing, signHead } from "./chain.js";
import { holdMarks, saveMarks } from "./conversations.js";
import { insertHead, lockHead, type RecentHeads, replaceHead, revise } from "./heads.js";
import type { Key } from "./key.js";
import type { Commit, NewRun } from "./ledger.js";
import { type MaskedChange, maskChange } from "./masking.js";
import { applyQuotaChanges } from "./quotas/changes.js";
import { labelOf } from "./quotas/label.js";
import { EVENT_VERSION, type HeadRow, NO_RUN, placeOf, type StoredText, storeText } from "./rows.js";
import { countStarts } from "./run-queries.js";
import { insertRun, saveListing, toListing } from "./run-writes.js";
import { type Append, type Dialect, insertEvent, lock, queryOne, type Statement, type Work } from "./store.js";
import { largeVariablesOf, storeVersions } from "./versions.js";
import type { Workflows } from "./workflows.js";

export interface Writer {
  readonly dialect: Dialect;
  readonly key: Key;
  readonly workflows: Workflows;
  readonly recentHeads: RecentHeads;
}

type Change = Pick<Commit, "run" | "previousBody" | "events" | "quotaChanges" | "redactor">;

/** The change as an append, if it only adds one event, as a plain read does, to a chain whose end is known here. */
export function toAppend({ key, recentHeads }: Writer, change: Commit): Append | undefined {
  const { events, redactor } = change;
  const before = recentHeads.get(change.runId);
  const doesMore = change.run || change.sync || change.quotaChanges?.length || change.conversations?.length;
  if (doesMore || events.length !== 1 || before?.revision !== change.expectedRevision) return undefined;
  const known = secretsOf(key, before);
  const masked = maskChange(redactor, { events }, known);
  const [event] = masked.events;
  if (!event || largeVariablesOf(event.data).length > 0) return undefined;
  const head = { ...before };
  const row = chainEvent(key, head, event);
  closeHead(key, head, known, masked);
  return { before, head, event: row };
}

export function* commit(writer: Writer, change: Commit): Work<HeadRow | undefined> {
  const { dialect, key, recentHeads } = writer;
  const { runId, expectedRevision, conversations = [] } = change;
  if (runId === NO_RUN) throw new Error("A run needs an id.");
  if (conversations.length && !(yield* holdMarks(dialect, conversations))) return undefined;
  const guess = recentHeads.get(runId);
  let head = guess?.revision === expectedRevision ? yield* extend(writer, guess, change) : undefined;
  if (!head) {
    const stored = expectedRevision === 0 ? yield* createRun(writer, change) : yield* lockHead(dialect, key, runId);
    head = stored?.revision === expectedRevision ? yield* extend(writer, stored, change) : undefined;
  }
  if (head) yield* saveMarks(conversations);
  return head;
}

export function* recordWithoutRun(writer: Writer, change: Pick<Commit, "events" | "redactor">): Work<void> {
  const { dialect, key } = writer;
  yield* lock(dialect, "events without a run");
  yield* extend(writer, (yield* lockHead(dialect, key, NO_RUN)) ?? (yield* insertHead(key, NO_RUN, "")), change);
}

/** Stores the change after `before`, or nothing when that is not the stored head. Resolves to the new head. */
function* extend(
  writer: Writer,
  before: HeadRow,
  { run, previousBody, events, quotaChanges, redactor }: Change,
): Work<HeadRow | undefined> {
  const { key } = writer;
  const head = { ...before };
  const known = secretsOf(key, head);
  const { masked, body } = run
    ? yield* maskWithBody(key, head, { run, previousBody, events, redactor }, known)
    : { masked: maskChange(redactor, { events }, known), body: undefined };

  const statements: Statement[] = [];
  for (const event of masked.events) {
    const large = largeVariablesOf(event.data);
    // Versions are written at once, since the next event's may build on them. So the head is checked and locked first.
    if (large.length > 0 && (yield replaceHead(before, before)).changed === 0) return undefined;
    const place = { runId: head.run_id, step: head.step + 1 };
    const rest = large.length > 0 ? yield* storeVersions(key, place, event.data, large) : undefined;
    statements.push(insertEvent(writer.dialect, chainEvent(key, head, event, rest)));
  }
  if (run && body) {
    revise(head, run);
    head.listing_hash = hashListing(toListing(run));
    statements.push(...storeBody(head, body));
  }
  closeHead(key, head, known, masked);

  if ((yield replaceHead(before, head)).changed === 0) return undefined;
  for (const next of statements) yield next;
  if (run && head.listing_hash !== before.listing_hash) yield* saveListing(writer.workflows, head.run_id, run);
  if (quotaChanges?.length) {
    const label = (spend: Spend) => labelOf(spend, redactor, masked.remembered);
    yield* applyQuotaChanges(
      { dialect: writer.dialect, key, workflow: head.workflow_name, labelOf: label },
      quotaChanges,
    );
  }
  return head;
}

/** The row of the event after `head`, which is moved past it. `rest` is what is left of its data beside its versions. */
function chainEvent(
  key: Key,
  head: HeadRow,
  event: MaskedChange["events"][number],
  rest?: StoredText,
): Append["event"] {
  const { run_id } = head;
  const { type, time, actor } = event;
  const step = ++head.step;
  const { text, sealed } = rest ?? storeText(key, placeOf.event(run_id, step), event.data);
  const row = { run_id, step, version: EVENT_VERSION, type, time, actor, data: text, sealed, hash: "" };
  head.hash = hashEvent(key, head.hash, rest ? { ...row, data: JSON.stringify(event.data.masked) } : row);
  row.hash = head.hash;
  return row;
}

function secretsOf(key: Key, { run_id, secrets }: HeadRow): readonly Secret[] {
  return secrets ? JSON.parse(key.unseal(secrets, placeOf.secrets(run_id)) ?? "[]") : [];
}

/** Seals in the head the secrets that its run has come to remember, and signs it. */
function closeHead(key: Key, head: HeadRow, known: readonly Secret[], { remembered }: MaskedChange): void {
  if (remembered !== known) head.secrets = key.seal(JSON.stringify(remembered), placeOf.secrets(head.run_id));
  head.signature = signHead(key, head);
}

/** Undefined when a rival got there first. */
function* createRun({ dialect, key }: Writer, { runId, create, run }: Commit): Work<HeadRow | undefined> {
  if (!create || !run) throw new Error("A commit at revision 0 needs both `create` and `run`.");
  if (!(yield* mayCreate(dialect, runId, create))) return undefined;
  const head = yield* insertHead(key, runId, create.workflow);
  head.origin_hash = yield* insertRun(runId, create, run);
  return head;
}

function* mayCreate(
  dialect: Dialect,
  runId: string,
  { workflow, name, replaces, expectedStarts }: NewRun,
): Work<boolean> {
  yield* lock(dialect, `id ${runId}`);
  if (yield* queryOne("SELECT step FROM heads WHERE run_id = ?", runId)) return false;
  if (name !== undefined || expectedStarts) yield* lock(dialect, `starts ${workflow}`);
  if (name !== undefined) {
    const newest = "SELECT id FROM runs WHERE workflow = ? AND name = ? ORDER BY number DESC LIMIT 1";
    if ((yield* queryOne(newest, workflow, name))?.id !== replaces) return false;
  }
  return !expectedStarts || (yield* countStarts(expectedStarts)) === expectedStarts.count;
}
