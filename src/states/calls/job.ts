import type { Json, JsonObject } from "../../common/json.js";
import type { Call, Scope, Workflow } from "../../workflow/index.js";
import type { Draft, Moment } from "../draft.js";
import { NO_RULES } from "../offer/tools.js";
import { DONE, LONGEST_MESSAGE, type Reply, shorten, textReply, textResult } from "../reply.js";
import type { Job, Send, Verdict } from "../run.js";
import { callScope } from "../scope.js";

export function callOf(workflow: Workflow, job: Job): Call {
  return (job.call !== undefined && workflow.calls.get(job.call)) || NO_RULES;
}

/** The stored job that an effect's copy stands for, unless the run has let go of it since. */
export function currentJob({ run }: Moment, job: Job): Job | undefined {
  return job.detached ? job : run.jobs.find(({ id }) => id === job.id);
}

export function withSend(job: Job, index: number, patch: Partial<Send>): Job {
  const send = job.sends?.[index];
  return send ? { ...job, sends: job.sends.with(index, { ...send, ...patch }) } : job;
}

export function readySend(use: string | undefined, args: JsonObject, named: JsonObject = {}): Send {
  return { status: "ready", use, arguments: args, named, tries: 0, sentAt: undefined, verdict: undefined };
}

/** A send that is over before it began. */
export function unsent(args: JsonObject, verdict: Verdict, named: JsonObject = {}): Send {
  return { status: "done", arguments: args, named, tries: 0, verdict };
}

export function isFinished(job: Job): boolean {
  return job.sends?.every(({ status }) => status === "done") ?? false;
}

export function wasSent(job: Job): boolean {
  return job.sends?.some(({ tries }) => tries > 0) ?? false;
}

export function sendScope(moment: Moment, call: Call, send: Send, result: Json | undefined): Scope {
  return callScope(moment, call, { args: send.arguments, result: result ?? null, ...send.named });
}

/** Whether each of its sends is recorded as a call of its own. */
export function hasItems({ batch, origin }: Job): boolean {
  return batch === true || origin === "undo";
}

export function sendId(job: Job, index: number): { job: string; item?: number; tool: string } {
  const tool = (job.origin === "undo" && job.sends?.[index]?.use) || job.tool;
  return { job: job.id, item: hasItems(job) ? index : undefined, tool };
}

export function recordCall(
  draft: Draft,
  job: Job,
  index: number,
  { outcome, code, message, cause, value }: Verdict,
): void {
  const send = job.sends?.[index];
  if (!send || send.recorded) return;
  const { item, tool } = sendId(job, index);
  const { given, asOperator } = callersPart(job, send.arguments);
  // Every call passes here, and V8 builds a literal many times faster when it has no spread.
  const data = {
    origin: job.origin,
    job: job.id,
    item,
    tool,
    minion: job.minion,
    call: job.call,
    use: send.use ?? job.use,
    arguments: send.arguments,
    given,
    asOperator,
    writes: (job.writes && send.tries > 0) || undefined,
    outcome,
    code,
    message: message && shorten(message, LONGEST_MESSAGE),
    cause,
    result: value,
    durationMs: send.sentAt === undefined ? undefined : draft.now - send.sentAt,
    undoes: send.undoes?.step,
  };
  draft.record("call", data, job.actor);
}

/** What a `call` event must say for the same call to be made again. */
export function callersPart({ origin, given, asOperator }: Job, sent: Json): { given?: JsonObject; asOperator?: true } {
  const isBound = origin === "caller" && Object.keys(sent ?? {}).length > Object.keys(given).length;
  return { given: isBound ? given : undefined, asOperator: asOperator || undefined };
}

export function replyOf({ outcome, code, message, result }: Verdict): Reply {
  return { outcome, code, result: result ?? textResult(message ?? DONE) };
}

export function doubtReply({ run }: Moment, job: Job, { code, message }: Verdict): Reply {
  const text =
    `${job.tool} was sent, but its outcome is not known. ${message} Do not repeat it. ` +
    `An operator will check, and settle it for the run ${run.id}.`;
  return textReply("failure", code, text);
}

export function isFromClient({ origin, minion }: Job): boolean {
  return origin === "caller" && minion === undefined;
}

export function hasCaller({ origin }: Job): boolean {
  return origin === "caller" || origin === "undo";
}
