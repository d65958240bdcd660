import type { Call } from "../../workflow/index.js";
import type { Draft } from "../draft.js";
import { LONGEST_MESSAGE, shorten } from "../reply.js";
import type { Approval, RefusedStep, Run } from "../run.js";

/** A step has no caller to hear that its approval was denied or expired, so the run keeps that for the briefing. */
export function noteRefusedStep(draft: Draft, call: Call, { id, status, reason }: Approval): void {
  const refused: RefusedStep = {
    call: call.id,
    approval: id,
    isExpired: status === "expired",
    reason: status === "denied" && reason ? shorten(reason, LONGEST_MESSAGE) : undefined,
  };
  draft.update({ refusedSteps: [...otherRefusedSteps(draft.run, call), refused] });
}

export function forgetRefusedStep(draft: Draft, call: Call): void {
  if (draft.run.refusedSteps) draft.update({ refusedSteps: otherRefusedSteps(draft.run, call) });
}

/** They name no step, since a model may not know of the tools behind them. */
export function refusedStepNotes({ refusedSteps = [] }: Run): string[] {
  return refusedSteps.map(({ isExpired, reason }) =>
    isExpired
      ? "A step of the workflow was not taken, because its approval expired."
      : `A step of the workflow was not taken, because a person denied it${reason ? `: ${reason}` : "."}`,
  );
}

function otherRefusedSteps({ refusedSteps = [] }: Run, { id }: Call): RefusedStep[] {
  return refusedSteps.filter(({ call }) => call !== id);
}
