import { PawlError } from "../../common/errors.js";
import type { Json, JsonObject } from "../../common/json.js";
import type { Draft } from "../draft.js";
import { requestKey } from "../gate.js";
import { markUsed } from "../moves/timers.js";
import { notify } from "../notices.js";
import { LONGEST_MESSAGE, shorten, textResult } from "../reply.js";
import type { Job, Verdict } from "../run.js";
import { unansweredWrites } from "../status.js";
import { complete, type Place } from "./answers.js";
import { callOf, doubtReply, hasCaller, isFromClient, recordCall, sendId, withSend } from "./job.js";
import { giveBack } from "./max-calls.js";
import { toolSucceeded, weigh } from "./verdict.js";

/** Gives up waiting for a write that may have arrived. Returns the job as it is stored then. */
export function doubt(draft: Draft, { job, index }: Place, { code, message }: Verdict): Job {
  const verdict: Verdict = {
    outcome: "failure",
    code: code === "too_large" ? code : "in_doubt",
    message: message && shorten(message, LONGEST_MESSAGE),
  };
  recordCall(draft, job, index, verdict);
  // Whoever asks for this write again is to get its result, and not a second write.
  const doubted = withSend({ ...job, unheard: true }, index, { status: "in_doubt", verdict, recorded: true });
  draft.saveJob(doubted);
  if (isFromClient(job)) draft.update({ lastWrite: { tool: job.tool, outcome: "failure", code: "in_doubt" } });
  if (hasCaller(job)) draft.emit({ type: "reply", id: job.id, reply: doubtReply(draft, job, verdict) });
  notify(draft, "in_doubt");
  return doubted;
}

/** The refusal of a write that another run of the workflow has in doubt. */
export function doubtElsewhere({ gate }: Draft, use: string | undefined, args: JsonObject): Verdict | undefined {
  if (use === undefined || !gate.inDoubtElsewhere(requestKey(use, args))) return undefined;
  const message =
    "This same write was sent in another run, and its outcome is not known. An operator must settle it first.";
  return { outcome: "refused", code: "in_doubt", message };
}

/** An operator says how a write in doubt really ended. */
export function resolve(draft: Draft, input: { done: boolean; result?: Json; write?: string; actor: string }): void {
  const doubts = unansweredWrites(draft.run).filter(({ inDoubt }) => inDoubt);
  const place = doubts.find(({ id }) => input.write === undefined || id === input.write);
  if (!place) {
    const hint = doubts.length ? `In doubt are: ${doubts.map(({ id }) => id).join(", ")}.` : undefined;
    const message = doubts.length ? `${input.write} is not in doubt.` : "No write of this run is in doubt.";
    throw new PawlError("refused", message, { hint });
  }
  if (!input.done) {
    settleAsNotDone(draft, place, "An operator found that the write did not happen.", input.actor);
    return;
  }
  const value = input.result ?? null;
  const text = input.result === undefined ? "An operator found that the write was carried out." : JSON.stringify(value);
  // The operator's word on success stands, so `failed_when` is not asked.
  const call = { ...callOf(draft.workflow, place.job), failedWhen: undefined };
  const verdict = weigh(draft, call, place.send, { outcome: "success", value, result: textResult(text) });
  settleDoubt(draft, place, verdict, input.actor);
}

export function settleAsNotDone(draft: Draft, place: Place, message: string, actor: string): void {
  giveBack(draft, place.job);
  settleDoubt(draft, place, { outcome: "failure", code: "unavailable", message }, actor);
}

export function settleDoubt(draft: Draft, place: Place, verdict: Verdict, actor: string): void {
  const { job, index, send } = place;
  const outcome = toolSucceeded(verdict) ? "success" : verdict.outcome;
  const data = { ...sendId(job, index), call: job.call, outcome, result: verdict.value, undoes: send.undoes?.step };
  draft.record("resolved", data, actor);
  markUsed(draft);
  complete(draft, place, verdict);
}
