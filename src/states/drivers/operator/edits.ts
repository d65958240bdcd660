import { PawlError } from "../../../common/errors.js";
import type { JsonObject } from "../../../common/json.js";
import { type Call, picks, ROOT, type Workflow } from "../../../workflow/index.js";
import type { Draft } from "../../model/draft.js";
import type { Input } from "../../model/inputs.js";
import type { Approval, Run } from "../../model/run.js";
import { slotsFit } from "../../model/slots.js";
import { currentStateWithin, lineageOf } from "../../model/states.js";
import { hasOpenWrite, isBusy } from "../../model/status.js";
import { asksSamePeople } from "../../policy/approvals.js";
import { typeMisfits } from "../../policy/variables.js";
import { voidApprovals } from "../../teardown/approvals.js";
import { chartOf } from "../../transitions/chart.js";
import { enter } from "../../transitions/visits.js";

/** Why these states, with those around them, and these variables are not a place that a run can be in. */
export function misfits(workflow: Workflow, names: readonly string[], vars: JsonObject): string[] {
  const states = names.flatMap((name) => workflow.states.get(name) ?? []);
  const active = new Set(states.flatMap(lineageOf));
  const unresolved = [...active].filter(({ children, parallel }) => {
    const inside = children.filter((child) => active.has(child)).length;
    return inside !== (parallel ? children.length : Math.min(children.length, 1));
  });
  const missing = names.filter((name) => !workflow.states.has(name));
  return [
    ...missing.map((name) => `The state ${name} no longer exists.`),
    ...(missing.length ? [] : unresolved.map(({ name }) => `The states inside ${name} have changed.`)),
    ...typeMisfits(workflow, vars),
  ];
}

/** A step's id changes when its state gains or loses a step of the same tool. Any of these may be the step. */
export function successorsOf({ calls }: Workflow, id: string): Call[] {
  if (calls.has(id) || !id.includes("#")) return [];
  const stem = id.slice(0, id.lastIndexOf("#") + 1);
  return [...calls.values()].filter((call) => call.id.startsWith(stem));
}

export function fits(workflow: Workflow, run: Run): boolean {
  return runMisfits(workflow, run).length === 0;
}

function runMisfits(workflow: Workflow, run: Run): string[] {
  const names = run.active.map(({ state }) => state);
  const outer = names
    .flatMap((name) => workflow.states.get(name)?.parent?.name ?? [])
    .filter((name) => !names.includes(name));
  const calls = [...run.active.flatMap(({ stepsLeft }) => stepsLeft), ...run.jobs.flatMap(({ call }) => call ?? [])];
  const targets = run.active.flatMap(({ deadlines }) => deadlines.map(({ target }) => target));
  const uncounted = Object.entries(run.sent).flatMap(
    ([id, count]) => (count > 0 && successorsOf(workflow, id).find(({ maxCalls }) => maxCalls !== undefined)) || [],
  );
  return [
    ...misfits(workflow, names, run.vars),
    ...outer.map((name) => `The run's states are now inside ${name}.`),
    ...calls.filter((id) => !workflow.calls.has(id)).map((id) => `The unfinished call ${id} no longer exists.`),
    ...uncounted.map(({ name, state }) => `The ${name} steps of ${state} have changed since max_calls counted one.`),
    ...run.active
      .filter((visit) => !slotsFit(workflow, run, visit))
      .map(({ state }) => `The unfinished minion of ${state} has changed.`),
    ...targets
      .filter((name) => !workflow.states.has(name))
      .map((name) => `A timer leads to ${name}, which no longer exists.`),
  ];
}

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

/** Puts a run under an edited workflow, or throws with all that does not fit. */
export function adopt(draft: Draft, { isFromSender = false } = {}): void {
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
  if (!isFromSender && !draft.gate.canSend && isBusy(run) && hasOpenWrite(run)) return;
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

/** The built-in invariants of a run that comes from storage: its states exist, and its goal is the first one. */
export function checkLoaded(draft: Draft, { goal }: { goal: string }): void {
  const { workflow, run } = draft;
  if (run.ended || (run.digest !== workflow.digest && run.goal === goal)) return;
  const problems = misfits(
    workflow,
    run.active.map(({ state }) => state),
    {},
  );
  if (problems.length || !run.active.length) {
    draft.update({ active: [] });
    enter(draft, chartOf(workflow).begin().entered);
    draft.failState(ROOT, `The stored run is damaged. ${problems.join(" ")}`);
  }
  if (run.goal !== goal) {
    draft.update({ goal });
    const message = "The stored run's goal is not the one that it was started with.";
    draft.failState(currentStateWithin(draft.run, workflow.root).name, message);
  }
}
