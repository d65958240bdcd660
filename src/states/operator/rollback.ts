import { PawlError } from "../../common/errors.js";
import type { Workflow } from "../../workflow/index.js";
import { voidApprovals } from "../calls/approvals.js";
import { readySend } from "../calls/job.js";
import { progress } from "../calls/progress.js";
import { type Draft, stateOf } from "../draft.js";
import { PAWL, type PastEvent } from "../events.js";
import type { OperatorInput } from "../inputs.js";
import { markUsed } from "../moves/timers.js";
import { enter, exit } from "../moves/visits.js";
import { notify } from "../notices.js";
import { textReply } from "../reply.js";
import { addTo, type Checkpoint, type Job, type Send } from "../run.js";
import { innermostFirst, isBusy, isInDoubt, leavesOf, lineageOf } from "../status.js";
import { freeze, refuseWhileWriteIsOpen } from "./control.js";
import { misfits, successorsOf } from "./fit.js";
import { checkpointAt, endOfStep, type PastWrite, undoneBefore, writesAfter } from "./history.js";

type RollbackInput = OperatorInput & { type: "rollback" };

const UNDO_FAILED = "An undo failed:";

export function rollBack(draft: Draft, input: RollbackInput): void {
  const { id, actor, history, to, lastStep, askedAt = lastStep, stayEnded } = input;
  if (history.some(({ type, data, step }) => step > askedAt && type === "run_ended" && data.status === "cancelled")) {
    const text = "The run was cancelled while the rollback waited, so the rollback was called off.";
    draft.emit({ type: "reply", id, reply: textReply("failure", "cancelled", text) });
    return;
  }
  if (stayEnded && !draft.run.ended) {
    throw new PawlError("refused", "The run has not ended, so it can't stay ended.", {
      hint: "End it first, with `pawl cancel`.",
    });
  }
  if (isBusy(draft.run)) {
    draft.emit({ type: "await_turn", id });
    return;
  }
  dropInterruptedRollback(draft);
  refuseWhileWriteIsOpen(draft);
  if (!Number.isInteger(to) || to < 1 || to > lastStep) {
    throw new PawlError("invalid_input", `The run has no step ${to}.`, {
      hint: `Its steps are 1 to ${lastStep}; see \`pawl log\`.`,
    });
  }

  const checkpoint = checkpointAt(history, endOfStep(history, to));
  if (!stayEnded) refuseUnlessRestorable(draft.workflow, input, checkpoint);
  const sends = writesToUndo(input, checkpoint).flatMap(undoSend);
  const outdatedFreeze = passesAutomaticFreeze(history, checkpoint) ? draft.run.frozen : undefined;
  const job: Job = { id, origin: "undo", actor, tool: "undo", visit: 0, given: {}, writes: true, detached: false };
  progress(draft, { ...job, restores: { ...checkpoint, outdatedFreeze }, stayEnded, sends });
}

/** A rollback whose process ended leaves undos unsent. The next one takes its place: the history says what is left. */
function dropInterruptedRollback(draft: Draft): void {
  const job = draft.run.jobs.find(({ origin }) => origin === "undo");
  if (!job || isInDoubt(draft.run)) return;
  giveBackUndone(draft, job);
  draft.removeJob(job);
}

function refuseUnlessRestorable(workflow: Workflow, { to, writes, history }: RollbackInput, checkpoint: Checkpoint) {
  const problems = checkpointMisfits(workflow, checkpoint);
  if (problems.length) {
    const message = `Step ${to} does not fit the workflow as it is now. ${problems.join(" ")}`;
    throw new PawlError("workflow_mismatch", message);
  }
  const undone = writes === "force" ? [] : undoneBefore(history, checkpoint.step);
  if (undone.length) {
    throw new PawlError("refused", `Step ${to} counts on the write of step ${undone[0]}, which has been undone.`, {
      hint: "Go back to before that write, or give --force.",
    });
  }
}

/** Throws if the rollback would pass a write that it may not, or can't, undo. */
function writesToUndo({ to, writes, history }: RollbackInput, checkpoint: Checkpoint): PastWrite[] {
  const passed = writes === "force" ? [] : writesAfter(history, checkpoint.step);
  const blocking = passed.filter(({ undo }) => writes === "refuse" || !undo);
  if (!blocking.length) return passed;
  const hint = passed.every(({ undo }) => undo)
    ? "Give --undo to take it back, or --force to leave it done."
    : "Not every write has an undo. Take it back by hand, then give --force.";
  const message = `Going back to step ${to} would pass the write ${blocking.map(describe).join(", ")}.`;
  throw new PawlError("refused", message, { hint });
}

/** Whether Pawl last froze the run for something that happened after the checkpoint. An operator's reason stands. */
function passesAutomaticFreeze(history: readonly PastEvent[], checkpoint: Checkpoint): boolean {
  const last = history.findLast((event) => event.type === "frozen");
  if (!last) return false;
  return last.data.reason.startsWith(UNDO_FAILED) || (last.actor === PAWL && last.step > checkpoint.step);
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

function undosOf({ sends = [] }: Job, { succeeded }: { succeeded: boolean }) {
  return sends.flatMap(({ verdict, undoes }) =>
    undoes && (verdict?.outcome === "success") === succeeded ? [undoes] : [],
  );
}

function giveBackUndone(draft: Draft, job: Job): void {
  for (const { call } of undosOf(job, { succeeded: true })) {
    if (call !== undefined && Object.hasOwn(draft.run.sent, call))
      draft.update({ sent: addTo(draft.run.sent, call, -1) });
  }
}

/**
 * Restores the checkpoint once every undo has succeeded. After one that failed, the run stays where it is, frozen. A
 * run that is to stay ended keeps its states and variables either way.
 */
export function finishUndo(draft: Draft, job: Job): void {
  const { id, actor, sends = [], restores, stayEnded } = job;
  if (!restores) throw new Error(`INVARIANT: the rollback ${id} has no checkpoint.`);
  giveBackUndone(draft, job);
  const list = (succeeded: boolean) => undosOf(job, { succeeded }).map(describe).join(", ") || "nothing";
  const { ended } = draft.run;
  const ending = !ended ? "" : stayEnded ? ` The run's status stays ${ended}.` : " The run had ended, and is revived.";
  const undone = `Undone: ${list(true)}.`;

  const failure = sends.find(({ verdict }) => verdict?.outcome !== "success")?.verdict;
  if (failure) {
    const tally = `${undone} Not undone: ${list(false)}.`;
    if (!stayEnded) {
      draft.update({ ended: undefined });
      freeze(draft, { reason: `${UNDO_FAILED} ${failure.message} ${tally}`, actor });
      notify(draft, "frozen");
    }
    // Unlike the reason, a reply is not masked, so it does not quote the upstream.
    const text = `The rollback stopped early; \`pawl log\` says why. ${tally}${ending}`;
    draft.emit({ type: "reply", id, reply: textReply("failure", failure.code, text) });
    return;
  }

  draft.update({ uncollected: draft.run.uncollected.filter((write) => !restores.laterJobs.includes(write.job)) });
  if (!stayEnded) restore(draft, restores, actor);
  const text = `${stayEnded ? "" : `Rolled back to step ${restores.step}. `}${undone}${ending}`;
  draft.emit({ type: "reply", id, reply: textReply("success", undefined, text) });
}

function restore(draft: Draft, { step, state, vars, writtenSteps, outdatedFreeze }: Checkpoint, actor: string): void {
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
  if (outdatedFreeze !== undefined && draft.run.frozen === outdatedFreeze) {
    const reason = `The run was frozen, and has since been rolled back to step ${step}. It waits to be resumed.`;
    draft.update({ frozen: reason });
    draft.record("frozen", { reason });
  }
}
