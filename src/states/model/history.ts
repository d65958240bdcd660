import type { JsonObject } from "../../common/json.js";
import type { EventType, PastEvent } from "./events.js";
import type { Checkpoint } from "./job.js";

/** The types of event that a rollback reads. */
export const ROLLBACK_HISTORY: readonly EventType[] = [
  "run_started",
  "transition",
  "vars_set",
  "call",
  "resolved",
  "undo_saved",
  "rolled_back",
  "workflow_changed",
  "run_ended",
  "frozen",
];

/** An edit records no values, so whoever reads a `workflow_changed` adds the starting values of that version. */
export type HistoryEvent = PastEvent & { readonly startingVars?: JsonObject };

/** A write that succeeded. */
export interface PastWrite {
  readonly step: number;
  readonly tool: string;
  readonly call: string | undefined;
  readonly job: string;
  readonly item: number | undefined;
  readonly undo: { readonly use: string; readonly arguments: JsonObject } | undefined;
}

/** The states and variables that a run had just after one step. */
export function checkpointAt(history: readonly HistoryEvent[], step: number): Checkpoint {
  let state: string[] = [];
  let vars: JsonObject = {};
  // As of each step that changed them, since a rollback brings back those of the step that it went to.
  const written: { step: number; ids: string[] }[] = [];
  const writtenBy = (then: number) => written.findLast((entry) => entry.step <= then)?.ids ?? [];
  for (const event of history) {
    if (event.step > step) break;
    if (event.type === "run_started" || event.type === "rolled_back") ({ state, vars } = event.data);
    else if (event.type === "vars_set") vars = { ...vars, ...event.data.vars };
    else if (event.type === "workflow_changed") vars = { ...event.startingVars, ...vars };
    else if (event.type === "transition") state = event.data.state;
    const ids = writtenStepsAfter(event, writtenBy);
    if (ids) written.push({ step: event.step, ids });
  }
  const later = history.filter((event) => event.step > step).filter(isSuccessfulWrite);
  return { step, state, vars, writtenSteps: writtenBy(step), laterJobs: later.map(({ data }) => data.job) };
}

/** Undefined when the event leaves them as they are. */
function writtenStepsAfter(event: PastEvent, writtenBy: (step: number) => string[]): string[] | undefined {
  if (event.type === "rolled_back") return writtenBy(event.data.to);
  if (event.type === "transition" && event.data.cause !== "rollback") {
    return writtenBy(event.step).filter((id) => !event.data.entered.some((name) => id.startsWith(`${name}#`)));
  }
  if (!isSuccessfulWrite(event) || event.data.call === undefined) return undefined;
  return [...new Set([...writtenBy(event.step), event.data.call])];
}

/** The steps of the writes that the states and variables of `step` count on, but that have been undone. */
export function undoneBefore(history: readonly PastEvent[], step: number): number[] {
  const undone = history.filter(isSuccessfulWrite).flatMap(({ data }) => data.undoes ?? []);
  const rollbacks = history.flatMap((event) =>
    event.type === "rolled_back" && event.step <= step ? { from: event.step, to: event.data.to } : [],
  );
  return undone.filter((write) => write <= step && !rollbacks.some(({ from, to }) => to < write && write < from));
}

/** A write counts as one step with its `set` and `goto`. Going back to between them would offer the write again. */
export function endOfStep(history: readonly PastEvent[], step: number): number {
  const jobOf = ({ data }: PastEvent) => ("job" in data ? data.job : undefined);
  const write = history.findLast((event) => event.step <= step && isSuccessfulWrite(event));
  const consequences = history.filter(
    (event) => write && jobOf(event) === jobOf(write) && (event.type === "vars_set" || event.type === "transition"),
  );
  return Math.max(step, consequences.at(-1)?.step ?? step);
}

/** The writes after a step that have not been undone, newest first. */
export function writesAfter(history: readonly PastEvent[], step: number): PastWrite[] {
  const undos = new Map<string, PastWrite["undo"]>();
  const undone = new Set<number>();
  const writes: PastWrite[] = [];
  for (const event of history.filter((past) => past.step > step).reverse()) {
    if (event.type === "undo_saved") undos.set(`${event.data.job}/${event.data.item}`, event.data);
    if (!isSuccessfulWrite(event)) continue;
    const { job, item, tool, call, undoes } = event.data;
    if (undoes !== undefined) undone.add(undoes);
    else if (!undone.has(event.step))
      writes.push({ step: event.step, tool, call, job, item, undo: undos.get(`${job}/${item}`) });
  }
  return writes;
}

export function isSuccessfulWrite(event: PastEvent): event is PastEvent & { type: "call" | "resolved" } {
  if (event.type === "resolved") return event.data.outcome === "success";
  return (
    event.type === "call" && event.data.outcome === "success" && !!event.data.writes && event.data.origin !== "notify"
  );
}
