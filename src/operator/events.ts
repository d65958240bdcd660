import { setImmediate as yieldToOthers } from "node:timers/promises";
import type { Ledger, EventQuery as LedgerQuery, StoredEvent, StoredRun } from "../ledger/index.js";
import type { EventType } from "../states/index.js";
import type { EventPage, EventQuery, LogEvent } from "./types.js";

export const EVENTS_PER_PAGE = 200;

export function isoTime(time: number): string {
  return new Date(time).toISOString();
}

export function toLogEvent({ step, time, type, actor, data }: StoredEvent): LogEvent {
  const envelope = { step, time: isoTime(time), type, actor };
  // The envelope's keys come first, and no key of the data replaces one.
  return { ...envelope, ...data, ...envelope } as LogEvent;
}

/** Steps have no gaps, so a page that ends at a step is found as cheaply as one that begins at it. */
export async function readPage(ledger: Ledger, run: StoredRun, query: EventQuery): Promise<EventPage> {
  const { limit = EVENTS_PER_PAGE, before = Infinity } = query;
  const last = Math.min(before - 1, run.step);
  const after = query.after ?? Math.max(last - limit, 0);
  const events = await ledger.eventsAfter(run.id, after, { limit: Math.max(Math.min(limit, last - after), 0) });
  return { events: events.map(toLogEvent), lastStep: run.step };
}

/** One run's events, with one page of them in memory. SQLite answers without yielding, so the pause is ours. */
export async function* eventsOf(
  ledger: Ledger,
  runId: string,
  { after = 0, ...query }: LedgerQuery & { after?: number } = {},
): AsyncGenerator<StoredEvent> {
  for (let step: number | undefined = after; step !== undefined; await yieldToOthers()) {
    const page = await ledger.eventsAfter(runId, step, { limit: EVENTS_PER_PAGE, ...query });
    yield* page;
    step = page.at(-1)?.step;
  }
}

interface EventSearch<Type extends EventType> extends Pick<LedgerQuery, "before" | "newestFirst"> {
  readonly types: readonly Type[];
  readonly after?: number;
  readonly where?: (event: LogEvent<Type>) => boolean;
}

/** The first event of a run that fits, masked. It is mostly the nearest one, so the pages start small. */
export async function findEvent<Type extends EventType>(
  ledger: Ledger,
  runId: string,
  { after = 0, before, where = () => true, ...query }: EventSearch<Type>,
): Promise<LogEvent<Type> | undefined> {
  for (let limit = 1; ; limit = Math.min(limit * 8, EVENTS_PER_PAGE)) {
    const page = await ledger.eventsAfter(runId, after, { ...query, before, limit });
    const found = (page.map(toLogEvent) as LogEvent<Type>[]).find(where);
    const last = page[limit - 1];
    if (found || !last) return found;
    if (query.newestFirst) before = last.step;
    else after = last.step;
    await yieldToOthers();
  }
}

/** Each line has what its hash covers, and the hash before it. */
export async function* exportLines(ledger: Ledger, runId: string): AsyncGenerator<string> {
  let previous = "";
  for await (const { runId: run, position: _, ...event } of eventsOf(ledger, runId)) {
    yield `${JSON.stringify({ run, ...event, time: isoTime(event.time), previous })}\n`;
    previous = event.hash;
  }
}
