import { holdsInexactNumber, type JsonObject } from "../../common/json.js";
import type { Call } from "../../workflow/index.js";
import type { Draft } from "../draft.js";
import { itemPostOf } from "../minions/calls.js";
import type { Job, Run, Send, Verdict } from "../run.js";
import { hasOpenWrite } from "../status.js";
import { dropReady } from "./call-off.js";
import { doubtElsewhere } from "./doubts.js";
import { finish } from "./finish.js";
import { callOf, isFinished, isFromClient, sendId, unsent, withSend } from "./job.js";
import { countSent, isUsedUp } from "./max-calls.js";
import { collectResult, repeatsOpenWrite } from "./other-runs.js";

const FIRST_BACKOFF_MS = 100;
const LONGEST_BACKOFF_MS = 10_000;

/** Ends a job that sends nothing. */
export function conclude(draft: Draft, job: Job, verdict: Verdict): void {
  progress(draft, { ...job, facts: undefined, batch: undefined, sends: [unsent(job.given, verdict)] });
}

/** Sends what a job has ready, and finishes it when all is answered and nothing stands in the way. */
export function progress(draft: Draft, job: Job): void {
  const dispatched = dispatch(draft, job);
  if (isFinished(dispatched) && mayFinish(draft.run, dispatched)) finish(draft, dispatched);
  else draft.saveJob(dispatched);
}

export function mayFinish(run: Run, job: Job): boolean {
  return job.detached || job.writes || !hasOpenWrite(run);
}

/** Whether the job has a send that could go out now, were there a process to send it. */
export function hasSendDue(run: Run, { origin, sends = [] }: Job, call: Call): boolean {
  if (run.frozen !== undefined && origin !== "undo" && origin !== "notify") return false;
  let room = call.each?.concurrency ?? 1;
  let isAnyReady = false;
  for (const { status } of sends) {
    if (status === "in_doubt" || (status === "sent" && --room === 0)) return false;
    isAnyReady ||= status === "ready";
  }
  return isAnyReady;
}

function dispatch(draft: Draft, job: Job): Job {
  const call = callOf(draft.workflow, job);
  const mayStart = draft.gate.canSend || job.detached || (job.use === undefined && job.origin !== "undo");
  let current = job;
  while (mayStart && hasSendDue(draft.run, current, call)) {
    const index = current.sends?.findIndex(({ status }) => status === "ready") ?? 0;
    const send = current.sends?.[index];
    if (send) current = start(draft, current, call, index, send);
  }
  return current;
}

function start(draft: Draft, job: Job, call: Call, index: number, send: Send): Job {
  // An item goes out long after its job was examined, and an undo or a notification is never examined.
  const refusal = job.writes && send.tries === 0 && barToWriting(draft, job, send.use, send.arguments);
  if (refusal) {
    const refused = withSend(job, index, { status: "done", verdict: refusal });
    return job.origin === "undo" ? dropReady(draft, refused) : refused;
  }
  if (call.maxCalls !== undefined && send.tries === 0) {
    if (isUsedUp(draft, call, itemPostOf(draft, job))) {
      const verdict: Verdict = { outcome: "refused", code: "not_offered", message: "max_calls is used up." };
      return withSend(job, index, { status: "done", verdict });
    }
    countSent(draft, job);
  }

  const { use, arguments: args } = send;
  if (use === undefined) {
    const value = call.kind === "submit" ? args : undefined;
    return withSend(job, index, { status: "done", verdict: { outcome: "success", value } });
  }

  const collected = send.tries === 0 && collectResult(draft, job, call, send);
  if (collected) return withSend(job, index, collected);

  const tries = send.tries + 1;
  const sent = withSend(job, index, { status: "sent", tries, sentAt: send.sentAt ?? draft.now });
  if (job.writes) draft.record("intent", { use, arguments: args, ...sendId(job, index) }, job.actor);
  if (job.writes && isFromClient(job)) draft.update({ lastWrite: { tool: job.tool, outcome: "running" } });
  draft.emit({
    type: "send",
    job: sent,
    index,
    request: { use, arguments: args, timeoutMs: call.each?.timeoutMs ?? call.timeoutMs },
    backoffMs: mayRetry(job, call, tries) ? Math.min(FIRST_BACKOFF_MS * 2 ** send.tries, LONGEST_BACKOFF_MS) : 0,
  });
  return sent;
}

/** Why a write may not go out, whatever the workflow allows. */
export function barToWriting(draft: Draft, job: Job, use: string | undefined, args: JsonObject): Verdict | undefined {
  if (repeatsOpenWrite(draft, job, { use, arguments: args })) {
    const message = "This same write is under way in another run. Make the same call again for its result.";
    return { outcome: "refused", code: "in_doubt", message };
  }
  if (!holdsInexactNumber(args)) return job.detached ? undefined : doubtElsewhere(draft, use, args);
  // The caller's own were checked on arrival, so this one is bound, and may be an id from a result.
  const message = "A number in this write is too large to be passed on exactly. The workflow must keep it as text.";
  return { outcome: "refused", code: "requirement_failed", message };
}

export function mayRetry(job: Job, call: Call, tries: number): boolean {
  return tries <= call.retry && isRepeatable(job, call);
}

export function isRepeatable(job: Job, call: Call): boolean {
  return !job.writes || call.idempotent === true;
}
