import type { JsonObject } from "../../common/json.js";
import type { Draft } from "../draft.js";
import { sameJson } from "../gate.js";
import type { CallInput } from "../inputs.js";
import type { FinishedWrite, Run } from "../run.js";
import { isUnderWay } from "../status.js";
import { isFromClient } from "./job.js";

const MOST_UNCOLLECTED_WRITES = 32;

/** Holds a write's reply for the next identical call. A write that is still open will be kept when it ends. */
export function keep(draft: Draft, write: FinishedWrite): void {
  const { jobs, uncollected } = draft.run;
  if (jobs.some(({ id }) => id === write.job) || uncollected.some(({ job }) => job === write.job)) return;
  draft.update({ uncollected: [...uncollected, write].slice(-MOST_UNCOLLECTED_WRITES) });
}

/** A caller has the reply, so the next identical call is a new write. */
export function release(draft: Draft, write: FinishedWrite): void {
  const uncollected = draft.run.uncollected.filter(({ job }) => job !== write.job);
  if (uncollected.length < draft.run.uncollected.length) draft.update({ uncollected });
}

/** Stores at once that nobody waits for a write, since the caller may repeat it in another run before it ends. */
export function noteListening(draft: Draft, { id, isListening }: { id: string; isListening: boolean }): void {
  const job = draft.run.jobs.find((candidate) => candidate.id === id);
  // The answer to a write in doubt is kept whoever listens.
  if (job && isUnderWay(job) && Boolean(job.unheard) === isListening) draft.saveJob({ ...job, unheard: !isListening });
}

/** Gives a caller the result of the same write, finished after its first caller had stopped listening. */
export function handOver(draft: Draft, input: CallInput): boolean {
  const write = draft.run.uncollected.find(({ tool, given }) => isSameCall(tool, given, input));
  if (!write) return false;
  const { id, actor, unheard } = input;
  const { tool, given, reply } = write;
  if (!unheard) {
    release(draft, write);
    draft.record("handed_over", { job: id, tool, arguments: given, outcome: reply.outcome }, actor);
  }
  draft.emit({ type: "reply", id, reply, write, kept: unheard });
  return true;
}

/** Whether the call asks for a write that the run has under way, or holds the result of. */
export function repeatsWrite({ jobs, uncollected }: Run, input: CallInput): boolean {
  if (input.minion !== undefined) return false;
  const open = jobs.filter((job) => job.writes && isFromClient(job) && job.sends);
  return [...open, ...uncollected].some(({ tool, given }) => isSameCall(tool, given, input));
}

export function isSameCall(tool: string, given: JsonObject, input: CallInput): boolean {
  return tool === input.tool && sameJson(given, input.arguments);
}
