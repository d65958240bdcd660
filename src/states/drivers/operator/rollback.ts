import { PawlError } from "../../../common/errors.js";
import type { Workflow } from "../../../workflow/index.js";
import { progress } from "../../execution/sends.js";
import { describeWrite, refOf, UNDO_FAILED, uncountUndone } from "../../execution/undo.js";
import type { Draft } from "../../model/draft.js";
import { PAWL, type PastEvent } from "../../model/events.js";
import { checkpointAt, endOfStep, type PastWrite, undoneBefore, writesAfter } from "../../model/history.js";
import type { OperatorInput } from "../../model/inputs.js";
import { type Checkpoint, type DecidedJob, readySend, type Send } from "../../model/job.js";
import { textReply } from "../../model/reply.js";
import { lineageOf } from "../../model/states.js";
import { isBusy, isInDoubt } from "../../model/status.js";
import { misfits, successorsOf } from "../misfits.js";
import { refuseWhileWriteIsOpen } from "./control.js";

type RollbackInput = OperatorInput & { type: "rollback" };

export function rollBack(draft: Draft, input: RollbackInput): void {
  const { id, history, to, lastStep, askedAt = lastStep, stayEnded } = input;
  if (history.some(({ type, data, step }) => step > askedAt && type === "run_ended" && data.status === "cancelled")) {
    const text = "The run was cancelled while the rollback waited, so the rollback was called off.";
    draft.reply(id, textReply("failure", "cancelled", text));
    return;
  }
  if (stayEnded && !draft.run.ended) {
    throw new PawlError("refused", "The run has not ended, so it can't stay ended.", {
      hint: "End it first, with `pawl cancel`.",
      formHint: "Cancel it first.",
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
      formHint: `Its steps are 1 to ${lastStep}.`,
    });
  }

  progress(draft, undoJob(draft, input));
}

/** A job with one send for each write to undo. Throws if the run can't go back to that step. */
function undoJob(draft: Draft, input: RollbackInput): DecidedJob {
  const { id, actor, identity, history, to, stayEnded } = input;
  const checkpoint = checkpointAt(history, endOfStep(history, to));
  if (!stayEnded) refuseUnlessRestorable(draft.workflow, input, checkpoint);
  const sends = writesToUndo(input, checkpoint).flatMap(undoSend);
  const outdatedFreeze = passesAutomaticFreeze(history, checkpoint) ? draft.run.frozen : undefined;
  const left = input.writes === "force" ? writesAfter(history, checkpoint.step).map(refOf) : [];
  return {
    id,
    origin: "undo",
    actor,
    identity,
    tool: "undo",
    visit: 0,
    given: {},
    writes: true,
    detached: false,
    restores: { ...checkpoint, outdatedFreeze, left },
    stayEnded,
    sends,
  };
}

/** A rollback whose process ended leaves undos unsent. The next one takes its place: the history says what is left. */
function dropInterruptedRollback(draft: Draft): void {
  const job = draft.run.jobs.find(({ origin }) => origin === "undo");
  if (!job?.sends || isInDoubt(draft.run)) return;
  uncountUndone(draft, job);
  draft.removeJob(job.id);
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
      formHint: "Go back to before that write, or choose to leave the writes done.",
    });
  }
}

/** Throws if the rollback would pass a write that it may not, or can't, undo. */
function writesToUndo({ to, writes, history }: RollbackInput, checkpoint: Checkpoint): PastWrite[] {
  const passed = writes === "force" ? [] : writesAfter(history, checkpoint.step);
  const blocking = passed.filter(({ undo }) => writes === "refuse" || !undo);
  if (!blocking.length) return passed;
  const hints = passed.every(({ undo }) => undo)
    ? {
        hint: "Give --undo to take it back, or --force to leave it done.",
        formHint: "Choose whether to undo the writes or to leave them done.",
      }
    : {
        hint: "Not every write has an undo. Take it back by hand, then give --force.",
        formHint: "Not every write has an undo. Take it back by hand, then choose to leave the writes done.",
      };
  const message = `Going back to step ${to} would pass the write ${blocking.map(describeWrite).join(", ")}.`;
  throw new PawlError("refused", message, hints);
}

/** Whether Pawl last froze the run for something that happened after the checkpoint. An operator's reason stands. */
function passesAutomaticFreeze(history: readonly PastEvent[], checkpoint: Checkpoint): boolean {
  const last = history.findLast((event) => event.type === "frozen");
  if (!last) return false;
  return last.data.reason.startsWith(UNDO_FAILED) || (last.actor === PAWL && last.step > checkpoint.step);
}

function checkpointMisfits(workflow: Workflow, { state, vars, writtenSteps }: Checkpoint): string[] {
  const active = state.flatMap((name) => workflow.states.get(name) ?? []).flatMap(lineageOf);
  // After such an edit, Pawl can't tell which step made the write, so the write would be made again.
  const lost = writtenSteps
    .flatMap((id) => successorsOf(workflow, id)[0] ?? [])
    .filter((step) => active.some(({ name }) => name === step.state))
    .map((step) => `The ${step.name} steps of ${step.state} have changed since one of them wrote.`);
  return [...misfits(workflow, state, vars), ...new Set(lost)];
}

function undoSend({ undo, ...write }: PastWrite): Send[] {
  return undo ? [{ ...readySend(undo.use, undo.arguments), undoes: write }] : [];
}
