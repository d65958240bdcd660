import type { JsonObject } from "../common/json.js";
import type { Call, ToolResult } from "../workflow/index.js";
import { isCommand } from "../workflow/shell.js";
import { recordCall } from "./model/call-events.js";
import { isLocalCommand } from "./model/commands.js";
import type { Draft } from "./model/draft.js";
import { requestKey, type Snapshot, sameJson } from "./model/gate.js";
import type { CallInput } from "./model/inputs.js";
import {
  callOf,
  type DecidedJob,
  type Denial,
  hasCaller,
  isFromClient,
  isUnderWay,
  type Job,
  neverArrived,
  refusal,
  type Send,
  type Verdict,
  wasSent,
  withSend,
} from "./model/job.js";
import { notify } from "./model/outbox.js";
import { LONGEST_MESSAGE, type Reply, shorten, textReply } from "./model/reply.js";
import type { FinishedWrite, Run, SentWrite } from "./model/run.js";
import { liveSlotOf } from "./model/slots.js";

/*
 * All the rules that keep a write from being made twice. A repeat could come in three ways:
 *
 * 1. Pawl sends it again, after a lost answer or a crash. The write is put in doubt instead, unless it is idempotent.
 * 2. Its caller never got the reply, and calls again. The reply was saved, and is given in place of a second write.
 * 3. Its caller calls again from another run, having reconnected. That run waits for the write, and takes its result.
 */

const MOST_SAVED_RESULTS = 32;
/** For how long after its end a write whose reply was not delivered stands for the same write in another run. */
const REPEAT_WINDOW_MS = 10 * 60_000;

type Write = Pick<Send, "use" | "arguments">;

// 1. No second send

/** Whether a send that got no answer may go out again after so many tries. */
export function mayRetry(job: Job, call: Call, tries: number): boolean {
  return tries <= call.retry && (!job.writes || call.idempotent === true);
}

/** Stops waiting for a write that may have arrived. Returns the job as it is stored then. */
export function putInDoubt(draft: Draft, job: DecidedJob, index: number, { code, message }: Verdict): DecidedJob {
  const verdict: Verdict = {
    outcome: "failure",
    code: code === "too_large" ? code : "in_doubt",
    message: message && shorten(message, LONGEST_MESSAGE),
  };
  recordCall(draft, job, index, verdict);
  // The caller is answered now, so the real result must be saved for whoever asks for this write again.
  const doubted = withSend({ ...job, unheard: true }, index, { status: "in_doubt", verdict, recorded: true });
  draft.saveJob(doubted);
  if (isFromClient(job)) draft.update({ lastWrite: { tool: job.tool, outcome: "failure", code: "in_doubt" } });
  if (hasCaller(job)) draft.reply(job.id, doubtReply(draft, job, verdict));
  notify(draft, "in_doubt");
  return doubted;
}

/** Ends a write that may have arrived and will get no answer. */
function giveUp(draft: Draft, job: DecidedJob, index: number, verdict: Verdict): DecidedJob {
  const send = job.sends[index];
  if (!send || !isLocalCommand(draft, job, send)) return putInDoubt(draft, job, index, verdict);
  return withSend({ ...job, unheard: true }, index, { status: "done", verdict: { ...verdict, code: "tool_error" } });
}

export function doubtReply({ run }: Snapshot, job: Job, { code, message }: Verdict): Reply {
  const text =
    `${job.tool} was sent, but its outcome is not known. ${message} Do not repeat it. ` +
    `An operator will check, and settle it for the run ${run.id}.`;
  return textReply("failure", code, text);
}

/** Takes over the sends of a process that is gone. Reads go out again, idempotent writes once, and others never. */
export function takeOverSends(draft: Draft, orphan: DecidedJob): void {
  const { idempotent, retry } = callOf(draft.workflow, orphan);
  const lost: Verdict = { outcome: "failure", message: "The process that sent it ended before the answer came." };
  let job = orphan;
  for (const [index, { status, tries }] of orphan.sends.entries()) {
    if (status !== "sent") continue;
    const mayResend = !job.writes || (idempotent && !draft.run.ended && tries <= Math.max(retry, 1));
    job = mayResend
      ? withSend({ ...job, unheard: true }, index, { status: "ready", mayHaveArrived: true })
      : giveUp(draft, job, index, lost);
  }
  const hasUndoFailed =
    job.origin === "undo" &&
    job.sends.some(({ status, verdict }) => status === "done" && verdict?.outcome !== "success");
  draft.saveJob(hasUndoFailed ? dropReadySends(draft, job) : job);
}

/** Gives up the sends that wait to go out. One that waits for a retry may have arrived already, and so is in doubt. */
export function dropReadySends(draft: Draft, job: DecidedJob): DecidedJob {
  const notSent: Verdict = { outcome: "failure", code: "cancelled", message: "It was not sent." };
  const notRetried: Verdict = { outcome: "failure", message: "The run moved on before it could be sent again." };
  return job.sends.reduce((current, { status, mayHaveArrived }, index) => {
    if (status !== "ready") return current;
    if (mayHaveArrived) return giveUp(draft, current, index, notRetried);
    return withSend(current, index, { status: "done", verdict: notSent, recorded: true });
  }, job);
}

// 2. The same call again, in the same run

/** A client's finished write, in the form in which it is saved. Undefined if the same call again is to be sent. */
export function toFinishedWrite(snapshot: Snapshot, job: DecidedJob, reply: Reply): FinishedWrite | undefined {
  if (neverArrived(reply)) return undefined;
  const edits = isCommand(snapshot.gate.workflow, job.use) ? snapshot.run.edits : undefined;
  const write = { job: job.id, tool: job.tool, given: job.given, reply, edits };
  const [send] = job.sends;
  const result = send?.verdict?.result;
  // A command that was cut off has nothing to tell, and whoever asks again means it to run.
  if (send && isLocalCommand(snapshot, job, send) && !result && reply.code !== "timeout") return undefined;
  if (!isClientsWrite(job) || !send?.use || !result) return write;
  const sent = { id: job.id, use: send.use, arguments: send.arguments, endedAt: snapshot.now };
  return Object.assign(write, { sent, upstreamResult: result === reply.result ? undefined : result });
}

/** Saves a write's reply for the next identical call. A write that is still open is saved when it ends. */
export function saveResult(draft: Draft, write: FinishedWrite): void {
  const { jobs, uncollected, edits } = draft.run;
  if (write.edits !== undefined && write.edits !== edits) return;
  if (jobs.some(({ id }) => id === write.job) || uncollected.some(({ job }) => job === write.job)) return;
  draft.update({ uncollected: [...uncollected, write].slice(-MOST_SAVED_RESULTS) });
}

/** Counts a write, and drops the saved results of commands: the files that they tell of may have changed. */
export function countEdit(draft: Draft): void {
  if (![...draft.workflow.builtIn.values()].includes("shell")) return;
  const { edits = 0, uncollected } = draft.run;
  draft.update({ edits: edits + 1, uncollected: uncollected.filter((write) => write.edits === undefined) });
}

/** Once a caller has the reply, the next identical call is a new write. */
export function forgetResult(draft: Draft, write: FinishedWrite): void {
  const uncollected = draft.run.uncollected.filter(({ job }) => job !== write.job);
  if (uncollected.length < draft.run.uncollected.length) draft.update({ uncollected });
}

/** The finished write that this call repeats: a saved one, or for a minion, one by an earlier minion in its slot. */
export function findRepeatedWrite({ gate, run }: Snapshot, input: CallInput): FinishedWrite | undefined {
  const { minion } = input;
  if (minion === undefined) return run.uncollected.find(({ tool, given }) => isSameCall(tool, given, input));
  const { writes } = liveSlotOf(gate.workflow, run, minion)?.slot ?? {};
  const current = writes?.filter((one) => !one.isCommand || one === writes.at(-1));
  const write = current?.find((one) => one.minion !== minion && isSameCall(one.tool, one.arguments, input));
  const reply = write && textReply("success", undefined, write.result);
  return reply && { job: input.id, tool: write.tool, given: write.arguments, reply };
}

/** Answers a repeat with the first write's reply. The reply stays saved if this caller has stopped listening too. */
export function answerRepeat(draft: Draft, { id, actor, unheard, minion }: CallInput, write: FinishedWrite): void {
  const { tool, given, reply } = write;
  if (!unheard || minion !== undefined) {
    forgetResult(draft, write);
    draft.record("handed_over", { job: id, tool, arguments: given, outcome: reply.outcome }, actor);
  }
  if (minion === undefined) draft.emit({ type: "reply", id, reply, write, kept: unheard });
  else draft.reply(id, reply);
}

/** Whether a client asks for a write that the run has under way, or has saved the result of. */
export function repeatsWrite({ jobs, uncollected }: Run, input: CallInput): boolean {
  if (input.minion !== undefined) return false;
  const open = jobs.filter((job) => job.writes && isFromClient(job) && job.sends);
  return [...open, ...uncollected].some(({ tool, given }) => isSameCall(tool, given, input));
}

export function isSameCall(tool: string, given: JsonObject, input: CallInput): boolean {
  return tool === input.tool && sameJson(given, input.arguments);
}

// 3. The same write, in another run

/** Stores at once that nobody waits for a write, since the caller may repeat it in another run before it ends. */
export function noteListening(draft: Draft, { id, isListening }: { id: string; isListening: boolean }): void {
  const job = draft.run.jobs.find((candidate) => candidate.id === id);
  // The answer to a write in doubt is kept whoever listens.
  if (job && isUnderWay(job) && Boolean(job.unheard) === isListening) draft.saveJob({ ...job, unheard: !isListening });
}

/** The writes for which the caller's other runs must read this one, and until when. */
export function writesToShare(run: Run, now: number): { key: string; until: number }[] {
  const ended = [...run.uncollected.flatMap(({ sent }) => sent ?? []), ...(run.collected ?? [])];
  return [
    ...abandonedWrites(run).map((send) => ({ key: keyOf(send), until: Number.MAX_SAFE_INTEGER })),
    ...recent(ended, now).map((write) => ({ key: keyOf(write), until: write.endedAt + REPEAT_WINDOW_MS })),
  ];
}

/** Whether the same write is under way in another run with nobody listening, so that this one must wait for it. */
export function isUnderWayElsewhere(snapshot: Snapshot, job: Job, write: Write): boolean {
  const abandoned = otherRuns(snapshot, job, write).flatMap(abandonedWrites);
  // A write in doubt waits for a person, so its repeat is refused and does not wait.
  return abandoned.some((send) => isSameWrite(send, write)) && !snapshot.gate.inDoubtElsewhere(keyOf(write));
}

/** Refuses a write while the same one in another run has no known outcome. */
export function checkOtherRuns(snapshot: Snapshot, job: Job, write: Write): Denial | undefined {
  const refuse = (message: string) => refusal({ name: "never_twice" }, "in_doubt", message);
  if (isUnderWayElsewhere(snapshot, job, write)) {
    return refuse("This same write is under way in another run. Make the same call again for its result.");
  }
  if (job.detached || write.use === undefined || !snapshot.gate.inDoubtElsewhere(keyOf(write))) return undefined;
  return refuse(
    "This same write was sent in another run, and its outcome is not known. An operator must settle it first.",
  );
}

/** Takes the saved result of the same write in another run. It is taken once, so the call after this is a new write. */
export function takeSharedResult(draft: Draft, job: Job, send: Send): { result: ToolResult; from: string } | undefined {
  const shared = findSharedResult(draft, job, send);
  if (shared) draft.update({ collected: [...recent(draft.run.collected ?? [], draft.now), shared.sent] });
  return shared;
}

export function findSharedResult(snapshot: Snapshot, job: Job, send: Send) {
  // This run may have edited files since the other's command ended.
  if (snapshot.run.edits && isCommand(snapshot.gate.workflow, send.use)) return undefined;
  const others = otherRuns(snapshot, job, send);
  if (!others.length) return undefined;
  const taken = [snapshot.run, ...others].flatMap(({ collected = [] }) => collected.map(({ id }) => id));
  for (const other of others) {
    for (const { sent, reply, upstreamResult } of other.uncollected) {
      if (!sent || !recent([sent], snapshot.now).length || taken.includes(sent.id) || !isSameWrite(sent, send))
        continue;
      return { sent, result: upstreamResult ?? reply.result, from: other.id };
    }
  }
  return undefined;
}

function otherRuns({ gate }: Snapshot, job: Job, write: Write): readonly Run[] {
  return write.use !== undefined && isClientsWrite(job) ? gate.callersOtherRuns(keyOf(write)) : [];
}

/** The open writes whose clients have stopped listening. */
function abandonedWrites({ jobs }: Run): Send[] {
  return jobs.flatMap((job) => (job.unheard && isClientsWrite(job) && wasSent(job) && job.sends) || []);
}

function isClientsWrite(job: Job): boolean {
  return job.writes && isFromClient(job) && !job.asOperator;
}

function recent(writes: readonly SentWrite[], now: number): SentWrite[] {
  return writes.filter(({ endedAt }) => now < endedAt + REPEAT_WINDOW_MS);
}

function isSameWrite(one: Write, other: Write): boolean {
  return one.use === other.use && sameJson(one.arguments, other.arguments);
}

function keyOf({ use = "", arguments: args }: Write): string {
  return requestKey(use, args);
}
