import { readsOf } from "../../workflow/index.js";
import { sendId } from "../model/call-events.js";
import type { Draft } from "../model/draft.js";
import { requestKey } from "../model/gate.js";
import type { CallInput, LookedUpInput } from "../model/inputs.js";
import { callOf, type DecidedJob, type Denial, type PendingJob, replyOf, withSend } from "../model/job.js";
import { evaluateWhen } from "../model/scope.js";
import { liveSlotOf } from "../model/slots.js";
import { stateOf, visitOf } from "../model/states.js";
import { answerRepeat } from "../never-twice.js";
import { type Decision, decide } from "../policy/decide.js";
import { verdictOf, withMeantValue } from "../policy/results.js";
import { MOVED_ON } from "../teardown/jobs.js";
import { failMinion } from "../teardown/minions.js";
import { requestApproval, resumeMinionClock, useApproval } from "./approvals.js";
import { progress } from "./sends.js";

/** Takes a caller's new call. */
export function takeCall(draft: Draft, input: CallInput): void {
  const decision = decide(draft, input);
  // A call that is only queued here comes again, and one that is too large was never read. Neither is a use of the run.
  const isQueued = decision.is === "needs_turn" && !decision.isElsewhere;
  const isUnread = decision.is === "deny" && decision.denial.code === "too_large";
  if (!isQueued && !isUnread) {
    draft.markUsed();
    resumeMinionClock(draft, input.minion);
  }
  execute(draft, input.id, decision);
}

/** Does what `decide` said of the call with this id. */
export function execute(draft: Draft, id: string, decision: Decision): void {
  switch (decision.is) {
    case "allow":
      for (const approval of decision.approvals) useApproval(draft, decision.job, approval);
      progress(draft, decision.job);
      break;
    case "deny":
      progress(draft, countInvalidSubmission(draft, decision.job, decision.denial));
      break;
    case "needs_facts": {
      const { job, lookUps } = decision;
      draft.saveJob(job);
      draft.emit({ type: "look_up", job, requests: [...lookUps.requests.values()], concurrency: lookUps.concurrency });
      break;
    }
    case "needs_approval":
      requestApproval(draft, decision.job, decision.request);
      draft.removeJob(id);
      break;
    case "needs_turn":
      draft.removeJob(id);
      draft.emit({ type: "await_turn", id, isRepeat: decision.isRepeat, isElsewhere: decision.isElsewhere });
      break;
    case "repeat":
      answerRepeat(draft, decision.input, decision.write);
  }
}

/** Records the answers to a job's look-ups, and has the job decided again. */
export function takeLookUps(draft: Draft, input: LookedUpInput): void {
  const job = recordLookUps(draft, input);
  if (job) execute(draft, job.id, decide(draft, job));
}

/** Records the answers to a job's look-ups. Returns the job with them, if it is to go on. */
export function recordLookUps(draft: Draft, input: LookedUpInput): PendingJob | undefined {
  const call = callOf(draft.workflow, input.job);
  const { lookUps } = readsOf(draft.workflow, call);
  const facts = input.answers.map(({ use, arguments: args, answer }) => {
    const { outcome, code, message, value } = withMeantValue(draft, use, lookUps.get(use) ?? [], verdictOf(answer));
    draft.record("look_up", { ...sendId(input.job, 0), use, arguments: args, outcome, code, result: value ?? message });
    return [requestKey(use, args), { outcome, code, message, value }];
  });
  const job = draft.findJob(input.job);
  // Another process may have cancelled the job, and could not tell the caller here.
  if (!job && input.job.origin === "caller") draft.reply(input.job.id, replyOf(MOVED_ON));
  // The shell gives an input again when its commit was not confirmed. A job that has got further must not start over.
  if (!job || job.sends) return undefined;

  const mayGoOn = () => draft.run.frozen === undefined && draft.gate.canSend && evaluateWhen(draft, call) === true;
  // A step that is dropped here begins again, from its `when`, once the run can go on.
  if (job.origin === "step" && !mayGoOn()) {
    draft.removeJob(job.id);
    return undefined;
  }
  return { ...job, facts: { ...job.facts, ...Object.fromEntries(facts) } };
}

/** Counts an invalid `submit` against `max_attempts`, and adds to the refusal how many attempts are left. */
function countInvalidSubmission(draft: Draft, job: DecidedJob, denial: Denial): DecidedJob {
  const { workflow, run } = draft;
  const { kind, state } = callOf(workflow, job);
  const visit = kind === "submit" && denial.code === "invalid_arguments" ? visitOf(run, state) : undefined;
  if (!visit) return job;

  const { maxAttempts, minion } = stateOf(workflow, state);
  const place = minion && liveSlotOf(workflow, run, job.minion);
  const invalidSubmissions = ((place?.slot ?? visit).invalidSubmissions ?? 0) + 1;
  const left = Math.max(maxAttempts - invalidSubmissions, 0);
  if (place) {
    draft.updateSlot(place, { invalidSubmissions });
    // What was wrong is left out: it quotes the minion, and other models may be shown this text.
    const message = `The minion of ${state} gave no valid output within max_attempts (${maxAttempts}).`;
    if (!left) failMinion(draft, place, message, "invalid_output");
  } else {
    draft.updateVisit(visit.serial, { invalidSubmissions });
    if (!left) draft.failState(state, denial.message, "invalid_output");
  }
  return withSend(job, 0, { verdict: { ...denial, message: `${denial.message} Attempts left: ${left}.` } });
}
