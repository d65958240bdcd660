import type { Draft } from "../model/draft.js";
import type { WriteRef } from "../model/events.js";
import type { Checkpoint, DecidedJob } from "../model/job.js";
import { notify } from "../model/outbox.js";
import { textReply } from "../model/reply.js";
import { addTo } from "../model/run.js";
import { innermostFirst, leavesOf, lineageOf, stateOf } from "../model/states.js";
import { voidApprovals } from "../teardown/approvals.js";
import { enter, exit } from "../transitions/visits.js";

export const UNDO_FAILED = "An undo failed:";

/**
 * Restores the checkpoint once every undo has succeeded. After one that failed, the run stays where it is, frozen. A
 * run that is to stay ended keeps its states and variables either way.
 */
export function finishUndo(draft: Draft, job: DecidedJob): void {
  const { id, actor, sends, restores, stayEnded } = job;
  if (!restores) throw new Error(`INVARIANT: the rollback ${id} has no checkpoint.`);
  uncountUndone(draft, job);
  const list = (succeeded: boolean) => undosOf(job, { succeeded }).map(describeWrite).join(", ") || "nothing";
  const { ended } = draft.run;
  const ending = !ended ? "" : stayEnded ? ` The run's status stays ${ended}.` : " The run had ended, and is revived.";
  const undone = `Undone: ${list(true)}.`;

  const failure = sends.find(({ verdict }) => verdict?.outcome !== "success")?.verdict;
  if (failure) {
    const tally = `${undone} Not undone: ${list(false)}.`;
    if (!stayEnded) {
      draft.update({ ended: undefined });
      draft.freeze(`${UNDO_FAILED} ${failure.message} ${tally}`, actor);
      notify(draft, "frozen");
    }
    // Unlike the reason, a reply is not masked, so it does not quote the upstream.
    const text = `The rollback stopped early; the run's log says why. ${tally}${ending}`;
    draft.reply(id, textReply("failure", failure.code, text));
    return;
  }

  draft.update({ uncollected: draft.run.uncollected.filter((write) => !restores.laterJobs.includes(write.job)) });
  if (!stayEnded) restore(draft, restores, undosOf(job, { succeeded: true }).map(refOf), actor);
  const text = `${stayEnded ? "" : `Rolled back to step ${restores.step}. `}${undone}${ending}`;
  draft.reply(id, textReply("success", undefined, text));
}

function undosOf({ sends }: DecidedJob, { succeeded }: { succeeded: boolean }) {
  return sends.flatMap(({ verdict, undoes }) =>
    undoes && (verdict?.outcome === "success") === succeeded ? [undoes] : [],
  );
}

/** Takes the undone writes off what `max_calls` counts. */
export function uncountUndone(draft: Draft, job: DecidedJob): void {
  for (const { call } of undosOf(job, { succeeded: true })) {
    if (call !== undefined && Object.hasOwn(draft.run.sent, call))
      draft.update({ sent: addTo(draft.run.sent, call, -1) });
  }
}

export function describeWrite({ tool, step }: WriteRef): string {
  return `${tool} (step ${step})`;
}

export function refOf({ step, tool }: WriteRef): WriteRef {
  return { step, tool };
}

function restore(draft: Draft, checkpoint: Checkpoint, undone: WriteRef[], actor: string): void {
  const { step, state, vars, writtenSteps, outdatedFreeze, left } = checkpoint;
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
  draft.markUsed();
  draft.record("rolled_back", { to: step, state, vars: restored, undone, left }, actor);
  const names = entered.map(({ name }) => name);
  draft.record("transition", { from, to: state[0] ?? "", cause: "rollback", state, entered: names }, actor);
  if (outdatedFreeze !== undefined && draft.run.frozen === outdatedFreeze) {
    draft.freeze(`The run was frozen, and has since been rolled back to step ${step}. It waits to be resumed.`);
  }
}
