import type { EventData, WriteRef } from "../../states/model/events.js";
import type { LogEvent, WriteFate } from "../types.js";

const FATES = { undone: "undone", undo_failed: "undo failed", undo_in_doubt: "undo in doubt", left: "left done" };

/** What a rollback did with the writes that it passed, such as "undid pay (step 7)". */
export function describeWrites({ undone = [], left = [] }: EventData["rolled_back"]): string[] {
  const list = (verb: string, writes: readonly WriteRef[]) =>
    writes.length ? [`${verb} ${writes.map(({ tool, step }) => `${tool} (step ${step})`).join(", ")}`] : [];
  return [...list("undid", undone), ...list("left done", left)];
}

export function labelOfFate({ fate }: WriteFate): string {
  return FATES[fate];
}

export function describeFate(fate: WriteFate): string {
  return `${labelOfFate(fate)} at step ${fate.at}`;
}

/** What last became of the write that this event records, if a rollback has reached it. */
export function fateOf({ step }: Pick<LogEvent, "step">, fates: readonly WriteFate[]): WriteFate | undefined {
  return fates.findLast((fate) => fate.step === step);
}

/** A rollback of ledger format 1 does not list its writes, so they are filled in. */
export function withWrites(event: LogEvent, fates: readonly WriteFate[]): LogEvent {
  if (event.type !== "rolled_back" || event.undone) return event;
  const whose = (wanted: WriteFate["fate"]) =>
    fates.filter(({ fate, rollback }) => fate === wanted && rollback === event.step);
  return { ...event, undone: whose("undone"), left: whose("left") };
}

/** Whether the run's fates may be different after this event. */
export function changesFates(event: LogEvent): boolean {
  return event.type === "rolled_back" || "undoes" in event;
}
