import { EvaluationError, type Workflow } from "../../workflow/index.js";
import { hasSendDue, mayFinish, progress } from "../execution/sends.js";
import type { Draft } from "../model/draft.js";
import { callOf, type Job } from "../model/job.js";
import { dueNotices } from "../model/outbox.js";
import type { Run } from "../model/run.js";
import { attempt } from "../model/scope.js";
import { isOpen, mayMove } from "../model/status.js";
import { statesWithInstructions, textsOf } from "../policy/briefing.js";
import { expireApprovals } from "../teardown/approvals.js";
import { followEdge } from "../transitions/edges.js";
import { fireTimer, nextTimer } from "../transitions/timers.js";
import { recover } from "../transitions/transition.js";
import {
  createSlots,
  dueSlot,
  gatherItems,
  nextMinionDeadline,
  startMinion,
  stopBlockedMinions,
  timeOutMinion,
  wakeStandIn,
} from "./minions/schedule.js";
import { announceHandoffs, deliverNotices } from "./notices.js";
import { dueSteps, startStep } from "./steps.js";

/**
 * Does all that needs no further input, one thing at a time and the most pressing first. It ends because each round
 * uses up a job, a step, a slot or a transition, and transitions are limited.
 */
export function settle(draft: Draft): void {
  expireApprovals(draft);
  while (
    finishJob(draft) ||
    (mayMove(draft.run) && takeAutomaticStep(draft)) ||
    sendDue(draft) ||
    updateMinions(draft)
  );
  announceHandoffs(draft);
  deliverNotices(draft);
}

function takeAutomaticStep(draft: Draft): boolean {
  return (
    followFault(draft) ||
    gatherItems(draft) ||
    followEdge(draft) ||
    fireTimer(draft) ||
    timeOutMinion(draft) ||
    startStep(draft) ||
    failOnBrokenInstructions(draft) ||
    createSlots(draft)
  );
}

function updateMinions(draft: Draft): boolean {
  return stopBlockedMinions(draft) || wakeStandIn(draft) || startMinion(draft);
}

function finishJob(draft: Draft): boolean {
  const job = draft.run.jobs.find((one) => one.sends && mayFinish(draft.run, one));
  if (job?.sends) progress(draft, job);
  return job !== undefined;
}

function sendDue(draft: Draft): boolean {
  const job = draft.gate.canSend ? jobWithSendDue(draft.workflow, draft.run) : undefined;
  if (job?.sends) progress(draft, job);
  return job !== undefined;
}

function jobWithSendDue(workflow: Workflow, run: Run): Job | undefined {
  return run.jobs.find((job) => hasSendDue(run, job, callOf(workflow, job)));
}

function followFault(draft: Draft): boolean {
  const visit = draft.run.active.find(({ fault }) => fault);
  if (visit?.fault) recover(draft, visit, visit.fault);
  return visit !== undefined;
}

/** Makes a state failure of instructions that can't be evaluated. Says whether there was one. */
function failOnBrokenInstructions(draft: Draft): boolean {
  return statesWithInstructions(draft).some((state) => {
    const texts = attempt(() => textsOf(draft, state));
    if (!(texts instanceof EvaluationError)) return false;
    draft.failState(state.name, `instructions of ${state.name}: ${texts.message}`);
    return true;
  });
}

/** Whether a process that holds the workflow's tools would have a call to send, a minion to start or a notice to deliver. */
export function hasWorkDue(workflow: Workflow, run: Run): boolean {
  return (
    dueNotices(run).length > 0 ||
    jobWithSendDue(workflow, run) !== undefined ||
    dueSteps(workflow, run).length > 0 ||
    dueSlot(workflow, run) !== undefined
  );
}

/** When a timer next fires or an approval next expires. */
export function nextDeadline(workflow: Workflow, run: Run): number | undefined {
  const expiries = run.approvals.filter(isOpen).map(({ expiresAt }) => expiresAt);
  const earliest = Math.min(nextTimer(workflow, run)?.at ?? Infinity, nextMinionDeadline(workflow, run), ...expiries);
  return earliest === Infinity ? undefined : earliest;
}

/** When the run next has something due; 0 for now. */
export function wakeAt(workflow: Workflow, run: Run): number | undefined {
  return hasWorkDue(workflow, run) ? 0 : nextDeadline(workflow, run);
}
