import type { Json, JsonObject } from "../../common/json.js";
import type { Draft } from "./draft.js";
import type { FileEdit } from "./events.js";
import { type DecidedJob, hasItems, type Job, ruleId, type Verdict } from "./job.js";
import { LONGEST_MESSAGE, shorten } from "./reply.js";

/** The fields by which an event names one send of a job. */
export function sendId(job: Job, index: number): { job: string; item?: number; tool: string } {
  const tool = (job.origin === "undo" && job.sends?.[index]?.use) || job.tool;
  return { job: job.id, item: job.sends && hasItems(job) ? index : undefined, tool };
}

/** Records the `call` event of one send, unless it has one already. */
export function recordCall(draft: Draft, job: DecidedJob, index: number, verdict: Verdict): void {
  const send = job.sends[index];
  if (!send || send.recorded) return;
  const { outcome, code, message, cause, rule, value } = verdict;
  const { item, tool } = sendId(job, index);
  const { given, asOperator, edits } = callerFields(job, send.arguments);
  const data = {
    origin: job.origin,
    job: job.id,
    item,
    tool,
    minion: job.minion,
    call: job.call,
    use: send.use ?? job.use,
    relayed: job.relayed,
    native: job.native,
    arguments: send.arguments,
    given,
    asOperator,
    edits,
    writes: (job.writes && send.tries > 0) || undefined,
    outcome,
    code,
    message: message && shorten(message, LONGEST_MESSAGE),
    cause,
    rule: rule && ruleId(rule),
    observed: send.observed,
    result: value,
    durationMs: send.sentAt === undefined ? undefined : draft.now - send.sentAt,
    undoes: send.undoes?.step,
  };
  draft.record("call", data, job.actor);
}

/** What a `call` event must say of its caller, so that a replay can make the same call again, and a person can read it. */
export function callerFields(job: Job, sent: Json): { given?: JsonObject; asOperator?: true; edits?: FileEdit[] } {
  const { origin, given, asOperator } = job;
  const isBound = origin === "caller" && Object.keys(sent ?? {}).length > Object.keys(given).length;
  return { given: isBound ? given : undefined, asOperator: asOperator || undefined, edits: editsOf(job) };
}

/** What a client's edit would do to the one file that this job is about. A patch has a job for each of its files. */
export function editsOf({ edits, given }: Job): FileEdit[] | undefined {
  return edits?.flatMap(({ path, ...edit }) => (path === given.path ? edit : []));
}
