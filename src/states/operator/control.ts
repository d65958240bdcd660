import { PawlError } from "../../common/errors.js";
import { nearest, ROOT } from "../../workflow/index.js";
import { callOff } from "../calls/call-off.js";
import { type Draft, stateOf } from "../draft.js";
import { move } from "../moves/hop.js";
import { markUsed } from "../moves/timers.js";
import { endRun } from "../moves/visits.js";
import { hasOpenWrite, isInDoubt, statusOf } from "../status.js";
import { relocate } from "./relocate.js";

export function freeze(
  draft: Draft,
  { reason = "An operator froze the run.", actor }: { reason?: string; actor?: string },
): void {
  refuseOnceOver(draft);
  draft.update({ frozen: reason });
  draft.record("frozen", { reason }, actor);
}

export function resume(draft: Draft, { to, actor }: { to?: string; actor: string }): void {
  const { run, workflow } = draft;
  if (to === undefined && run.frozen === undefined) {
    const hint = isInDoubt(run) ? "Settle the write with `pawl resolve`." : "Give --to STATE to move it.";
    throw new PawlError("refused", `The run is ${statusOf(workflow, run)}, not frozen.`, { hint });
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
    if (to !== undefined) move(draft, { from: workflow.root, to, cause: "resume", actor });
  }
  markUsed(draft);
}

export function cancel(draft: Draft, { reason, actor }: { reason?: string; actor: string }): void {
  refuseOnceOver(draft);
  // A rollback that has begun sends no further undo, and must not revive the run when its last answer comes.
  for (const job of draft.run.jobs) if (job.origin === "undo") callOff(draft, { ...job, stayEnded: true });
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
    });
  }
  if (hasOpenWrite(run)) {
    throw new PawlError("refused", "A write of this run is not finished.", { hint: "Let the run go on until it is." });
  }
}
