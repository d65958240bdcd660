import { PawlError } from "../../../common/errors.js";
import type { Json } from "../../../common/json.js";
import { nearest, ROOT } from "../../../workflow/index.js";
import { settleAsNotDone, settleDoubt } from "../../execution/answers.js";
import type { Draft } from "../../model/draft.js";
import type { OperatorInput } from "../../model/inputs.js";
import { callOf } from "../../model/job.js";
import { textResult } from "../../model/reply.js";
import { stateOf } from "../../model/states.js";
import { hasOpenWrite, isInDoubt, statusOf, unansweredWrites } from "../../model/status.js";
import { checkResult } from "../../policy/results.js";
import { cancelJob } from "../../teardown/jobs.js";
import { transition } from "../../transitions/transition.js";
import { endRun } from "../../transitions/visits.js";
import { relocate } from "./relocate.js";

const SETTLE_FIRST = "Say first whether that write happened.";

export function freeze(draft: Draft, { reason, actor }: { reason?: string; actor: string }): void {
  refuseOnceOver(draft);
  draft.freeze(reason ?? "An operator froze the run.", actor);
}

export function resume(draft: Draft, { to, actor, expected }: OperatorInput & { type: "resume" }): void {
  const { run, workflow } = draft;
  if (expected && (expected.transitions !== run.transitions || expected.frozen !== (run.frozen !== undefined))) {
    throw new PawlError("refused", "The run has changed meanwhile.", { hint: "Look at it again." });
  }
  if (to === undefined && run.frozen === undefined) {
    const hints = isInDoubt(run)
      ? { hint: "Settle the write with `pawl resolve`.", formHint: SETTLE_FIRST }
      : { hint: "Give --to STATE to move it.", formHint: "Choose a state to move it to." };
    throw new PawlError("refused", `The run is ${statusOf(workflow, run)}, not frozen.`, hints);
  }
  if (to !== undefined) {
    if (to === ROOT || !workflow.states.has(to)) {
      const suggestion = nearest(to, [...workflow.states.keys()]);
      const hint = suggestion && `Did you mean ${suggestion}?`;
      throw new PawlError("invalid_input", `The workflow ${workflow.name} has no state ${to}.`, { hint });
    }
    refuseWhileWriteIsOpen(draft);
  }

  draft.update({ frozen: undefined, refusalsInARow: 0 });
  if (to !== undefined && run.digest !== workflow.digest) {
    relocate(draft, stateOf(workflow, to), actor);
  } else {
    draft.record("resumed", { to }, actor);
    if (to !== undefined) transition(draft, { from: workflow.root, to, cause: "resume", actor });
  }
  draft.markUsed();
}

export function cancel(draft: Draft, { reason, actor }: { reason?: string; actor: string }): void {
  refuseOnceOver(draft);
  // A rollback that has begun sends no further undo, and must not revive the run when its last answer comes.
  for (const job of draft.run.jobs)
    if (job.origin === "undo" && job.sends) cancelJob(draft, { ...job, stayEnded: true });
  endRun(draft, "cancelled", { reason, actor });
}

/** Whether the model may drop this run for a new one. It can't escape a freeze or an open write that way. */
export function mayRestart({ workflow, run }: Pick<Draft, "workflow" | "run">): boolean {
  return workflow.restart && run.frozen === undefined && !hasOpenWrite(run);
}

export function restart(draft: Draft, { actor }: { actor: string }): void {
  if (draft.run.ended) return;
  if (!mayRestart(draft)) throw new PawlError("refused", "This run can't be dropped for a new one now.");
  endRun(draft, "cancelled", { reason: "The model started another run.", actor });
}

function refuseOnceOver({ run }: Draft): void {
  if (run.ended) throw new PawlError("refused", `The run is over: its status is ${run.ended}.`);
}

export function refuseWhileWriteIsOpen({ run }: Draft): void {
  if (isInDoubt(run)) {
    throw new PawlError("refused", "A write of this run is in doubt.", {
      hint: "Settle it first, with `pawl resolve`.",
      formHint: SETTLE_FIRST,
    });
  }
  if (hasOpenWrite(run)) {
    throw new PawlError("refused", "A write of this run is not finished.", { hint: "Let the run go on until it is." });
  }
}

/** An operator says how a write in doubt really ended. */
export function resolve(draft: Draft, input: { done: boolean; result?: Json; write?: string; actor: string }): void {
  const doubts = unansweredWrites(draft.run).filter(({ inDoubt }) => inDoubt);
  const doubt = doubts.find(({ id }) => input.write === undefined || id === input.write);
  if (!doubt) {
    const hint = doubts.length ? `In doubt are: ${doubts.map(({ id }) => id).join(", ")}.` : undefined;
    const message = doubts.length ? `${input.write} is not in doubt.` : "No write of this run is in doubt.";
    throw new PawlError("refused", message, { hint });
  }
  if (!input.done) {
    settleAsNotDone(draft, doubt, "An operator found that the write did not happen.", input.actor);
    return;
  }
  const value = input.result ?? null;
  const text = input.result === undefined ? "An operator found that the write was carried out." : JSON.stringify(value);
  // The operator has said that it succeeded, so `failed_when` is not asked.
  const call = { ...callOf(draft.workflow, doubt.job), failedWhen: undefined };
  const verdict = checkResult(draft, call, doubt.send, { outcome: "success", value, result: textResult(text) });
  settleDoubt(draft, doubt, verdict, input.actor);
}
