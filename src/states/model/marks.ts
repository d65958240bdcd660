import type { JsonObject } from "../../common/json.js";
import type { Snapshot } from "./gate.js";
import type { Job } from "./job.js";
import type { Run } from "./run.js";
import { slotOf } from "./slots.js";

/** Lists of marks are kept sorted, so that equal sets are equal lists. */
export function mergeMarks(...lists: readonly (readonly string[] | undefined)[]): string[] {
  return [...new Set(lists.flatMap((list) => list ?? []))].sort();
}

export function marksMissing(wanted: readonly string[], present: readonly string[] = []): string[] {
  return wanted.filter((mark) => !present.includes(mark));
}

/** The marks that hold in a run: its own, and those of its conversations. */
export function marksOf({ marks, conversations = [] }: Run): string[] {
  return mergeMarks(marks, ...conversations.map((conversation) => conversation.marks));
}

const NO_MARKS: JsonObject = {};

/** What expressions read as `marks`. */
export function marksValue({ gate: { workflow }, run }: Snapshot): JsonObject {
  if (!workflow.marks.length) return NO_MARKS;
  const held = marksOf(run);
  return Object.fromEntries(workflow.marks.map((mark) => [mark, held.includes(mark)]));
}

/** The run as a caller's rules see it: a minion has its own marks as well as the run's. */
export function seenBy(snapshot: Snapshot, minion: string | undefined): Snapshot {
  const { gate, run } = snapshot;
  const own = minion !== undefined && slotOf(gate.workflow, run, minion)?.slot.marks;
  return own ? withMarks(snapshot, mergeMarks(marksOf(run), own)) : snapshot;
}

/** The run with the marks that a job was judged under. Its arguments can hold nothing that was read later. */
export function asJudged(snapshot: Snapshot, job: Job): Snapshot {
  return job.sends && job.marks ? withMarks(snapshot, job.marks) : seenBy(snapshot, job.minion);
}

function withMarks({ gate, run, now }: Snapshot, marks: string[]): Snapshot {
  return { gate, run: { ...run, marks, conversations: undefined }, now };
}
