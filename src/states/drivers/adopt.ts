import { PawlError } from "../../common/errors.js";
import { picks, type Workflow } from "../../workflow/index.js";
import type { Draft } from "../model/draft.js";
import type { Input } from "../model/inputs.js";
import type { Approval } from "../model/run.js";
import { hasOpenWrite, isBusy } from "../model/status.js";
import { asksSamePeople } from "../policy/approvals.js";
import { typeMisfits } from "../policy/variables.js";
import { voidApprovals } from "../teardown/approvals.js";
import { fits, runMisfits } from "./misfits.js";

/** Whether a run that was last under another version has to come under this one before it takes the input. */
export function mustAdopt({ workflow, run }: Draft, input: Input): boolean {
  if (run.digest === workflow.digest) return false;
  // A run that does not fit can still be loaded, so that `resume` can move it to where it does.
  const mayMisfit =
    input.type === "loaded" ? input.goal === run.goal : input.type === "resume" && input.to !== undefined;
  if (mayMisfit && !fits(workflow, run)) return false;
  // A finished run is history, and has to fit an edited file only to be revived.
  return !run.ended || input.type === "resume" || (input.type === "rollback" && !input.stayEnded);
}

/**
 * Puts a run under an edited workflow, or throws with all that does not fit. `endsOpenWrite` is for an input that
 * settles the sends under way, so that the edit need not wait for them.
 */
export function adopt(draft: Draft, { endsOpenWrite = false } = {}): void {
  const { workflow, run } = draft;
  const problems = runMisfits(workflow, run);
  if (problems.length) {
    const message = `The run ${run.id} does not fit the edited workflow. ${problems.join(" ")}`;
    const canMove = !typeMisfits(workflow, run.vars).length;
    const move = canMove ? ` move the run with \`pawl resume ${run.id} --to STATE\`,` : "";
    const hint = `Restore the file,${move} or end the run with \`pawl cancel ${run.id}\` and start another.`;
    const formHint = `Restore the file,${canMove ? " resume the run in another state," : ""} or cancel the run and start another.`;
    throw new PawlError("workflow_mismatch", message, { hint, formHint });
  }
  // The process that has a write under way may still run the old file, and must be able to record the answer.
  if (!endsOpenWrite && !draft.gate.canSend && isBusy(run) && hasOpenWrite(run)) return;
  draft.update({ digest: workflow.digest, vars: { ...workflow.vars, ...run.vars } });
  draft.record("workflow_changed", { from: run.digest, to: workflow.digest });
  voidApprovals(draft, (approval) => !isStillAsked(workflow, approval));
}

/** After an edit, the same name and arguments may reach another tool than the person had in mind, or need other people. */
function isStillAsked({ calls, rules }: Workflow, approval: Approval): boolean {
  const call = calls.get(approval.call);
  if (approval.call !== "" && (!call || call.use !== approval.use)) return false;
  const askers = [call, ...rules.filter(({ selector }) => picks(selector, approval.use))];
  return askers.some((asker) => asker?.approval && asksSamePeople(asker.approval, approval));
}
