import { PawlError } from "../../common/errors.js";
import type { Workflow } from "../../workflow/index.js";
import { voidApprovals } from "../calls/approvals.js";
import { readySend } from "../calls/job.js";
import { progress } from "../calls/progress.js";
import { type Draft, stateOf } from "../draft.js";
import type { OperatorInput } from "../inputs.js";
import { markUsed } from "../moves/timers.js";
import { enter, exit } from "../moves/visits.js";
import { textReply } from "../reply.js";
import { addTo, type Checkpoint, type Job, type Send } from "../run.js";
import { innermostFirst, isBusy, leavesOf, lineageOf } from "../status.js";
import { freeze, refuseWhileWriteIsOpen } from "./control.js";
import { misfits, successorsOf } from "./fit.js";
import { checkpointAt, endOfStep, type PastWrite, undoneBefore, writesAfter } from "./history.js";

type RollbackInput = OperatorInput & { type: "rollback" };

export function rollBack(draft: Draft, input: RollbackInput): void {
  const { id, actor, history, to, lastStep } = input;
  if (isBusy(draft.run)) {
    draft.emit({ type: "await_turn", id });
    return;
  }
  refuseWhileWriteIsOpen(draft);
  if (!Number.isInteger(to) || to < 1 || to > lastStep) {
    throw new PawlError("invalid_input", `The run has no step ${to}.`, {
      hint: `Its steps are 1 to ${lastStep}; see \`pawl log\`.`,
    });
  }

  const checkpoint = checkpointAt(history, endOfStep(history, to));
  const problems = checkpointMisfits(draft.workflow, checkpoint);
  if (problems.length)
    throw new PawlError(
      "workflow_mismatch",
      `Step ${to} does not fit the workflow as it is now. ${problems.join(" ")}`,
    );

  const undone = input.writes === "force" ? [] : undoneBefore(history, checkpoint.step);
  if (undone.length) {
    throw new PawlError("refused", `Step ${to} counts on the write of step ${undone[0]}, which has been undone.`, {
      hint: "Go back to before that write, or give --force.",
    });
  }

  const passed = input.writes === "force" ? [] : writesAfter(history, checkpoint.step);
  const blocking = passed.filter(({ undo }) => input.writes === "refuse" || !undo);
  if (blocking.length) {
    const hint = passed.every(({ undo }) => undo)
      ? "Give --undo to take it back, or --force to leave it done."
      : "Not every write has an undo. Take it back by hand, then give --force.";
    throw new PawlError(
      "refused",
      `Going back to step ${to} would pass the write ${blocking.map(describe).join(", ")}.`,
      { hint },
    );
  }

  const job: Job = { id, origin: "undo", actor, tool: "undo", visit: 0, given: {}, writes: true, detached: false };
  progress(draft, { ...job, restores: checkpoint, sends: passed.flatMap(undoSend) });
}

function checkpointMisfits(workflow: Workflow, { state, vars, writtenSteps }: Checkpoint): string[] {
  const active = state.flatMap((name) => workflow.states.get(name) ?? []).flatMap(lineageOf);
  // No step could be told for the one that has written, so it would be taken again.
  const lost = writtenSteps
    .flatMap((id) => successorsOf(workflow, id)[0] ?? [])
    .filter((step) => active.some(({ name }) => name === step.state))
    .map((step) => `The ${step.name} steps of ${step.state} have changed since one of them wrote.`);
  return [...misfits(workflow, state, vars), ...new Set(lost)];
}

function undoSend({ step, tool, call, undo }: PastWrite): Send[] {
  return undo ? [{ ...readySend(undo.use, undo.arguments), undoes: { step, tool, call } }] : [];
}

function describe({ tool, step }: { tool: string; step: number }): string {
  return `${tool} (step ${step})`;
}

/** Restores the checkpoint once every undo has succeeded. After one that failed, the run stays where it is, frozen. */
export function finishUndo(draft: Draft, { id, actor, sends = [], restores }: Job): void {
  const writesWhere = (succeeded: boolean) =>
    sends.flatMap(({ verdict, undoes }) => (undoes && (verdict?.outcome === "success") === succeeded ? [undoes] : []));
  const [undone, left] = [writesWhere(true), writesWhere(false)];
  for (const { call } of undone) {
    if (call !== undefined && Object.hasOwn(draft.run.sent, call))
      draft.update({ sent: addTo(draft.run.sent, call, -1) });
  }
  const undoneText = `Undone: ${undone.map(describe).join(", ") || "nothing"}.`;

  const failure = sends.find(({ verdict }) => verdict?.outcome !== "success")?.verdict;
  if (failure || !restores) {
    const reason = `An undo failed: ${failure?.message} ${undoneText} Not undone: ${left.map(describe).join(", ")}.`;
    draft.update({ ended: undefined });
    freeze(draft, { reason, actor });
    draft.emit({ type: "reply", id, reply: textReply("failure", failure?.code, reason) });
    return;
  }
  restore(draft, restores, actor);
  draft.emit({
    type: "reply",
    id,
    reply: textReply("success", undefined, `Rolled back to step ${restores.step}. ${undoneText}`),
  });
}

function restore(draft: Draft, { step, state, vars, writtenSteps, laterJobs }: Checkpoint, actor: string): void {
  const { workflow } = draft;
  const [from = ""] = leavesOf(workflow, draft.run);
  const wanted = new Set(state.flatMap((name) => lineageOf(stateOf(workflow, name))));
  const entered = [...workflow.states.values()].filter((candidate) => wanted.has(candidate));

  exit(
    draft,
    innermostFirst(workflow, draft.run).map((active) => active.state),
    false,
  );
  voidApprovals(draft, () => true);
  const restored = { ...workflow.vars, ...vars };
  draft.update({
    vars: restored,
    ended: undefined,
    error: null,
    refusalsInARow: 0,
    uncollected: draft.run.uncollected.filter(({ job }) => !laterJobs.includes(job)),
    lastWrite: undefined,
  });
  enter(draft, entered);
  for (const { serial, stepsLeft } of draft.run.active) {
    draft.updateVisit(serial, {
      stepsLeft: stepsLeft.slice(stepsLeft.findLastIndex((left) => writtenSteps.includes(left)) + 1),
    });
  }
  markUsed(draft);
  draft.record("rolled_back", { to: step, state, vars: restored }, actor);
  const names = entered.map(({ name }) => name);
  draft.record("transition", { from, to: state[0] ?? "", cause: "rollback", state, entered: names }, actor);
}
