import { type Call, EvaluationError, type Workflow } from "../../workflow/index.js";
import { execute } from "../execution/calls.js";
import type { Draft } from "../model/draft.js";
import { PAWL } from "../model/events.js";
import type { PendingJob } from "../model/job.js";
import { LONGEST_MESSAGE, shorten } from "../model/reply.js";
import type { Approval, Run, Visit } from "../model/run.js";
import { evaluateWhen } from "../model/scope.js";
import { stateOf, stepsAreDone } from "../model/states.js";
import { mayMove } from "../model/status.js";
import { approvalOfStep, isRefused } from "../policy/approvals.js";
import { decide } from "../policy/decide.js";
import { isUsedUp } from "../policy/offer.js";
import { writes } from "../policy/tools.js";

interface DueStep {
  readonly visit: Visit;
  readonly call: Call;
  readonly approval: Approval | undefined;
}

/** The steps that could start now: one for each region, outer states first. */
export function dueSteps(workflow: Workflow, run: Run): DueStep[] {
  if (run.active.every(({ stepsLeft }) => stepsLeft.length === 0)) return [];
  if (!mayMove(run)) return [];
  if (run.jobs.some(({ origin }) => origin !== "step")) return [];
  return run.active.flatMap((visit) => {
    const call = visit.stepsLeft[0] === undefined ? undefined : workflow.calls.get(visit.stepsLeft[0]);
    if (!call || run.jobs.some((job) => job.visit === visit.serial)) return [];
    if (!stepsAreDone(run, stateOf(workflow, visit.state).parent)) return [];
    const approval = approvalOfStep(run, call.id, visit.serial);
    return approval?.status === "pending" ? [] : [{ visit, call, approval }];
  });
}

/** Starts one due step. Says whether there was one. */
export function startStep(draft: Draft): boolean {
  const due = dueSteps(draft.workflow, draft.run).find((step) => draft.gate.canSend || !needsTools(step));
  if (!due) return false;
  const { visit, call, approval } = due;

  const applies = evaluateWhen(draft, call);
  if (applies instanceof EvaluationError) {
    draft.failState(visit.state, `when of the step ${call.name}: ${applies.message}`);
  } else if (!applies || isUsedUp(draft, call)) {
    draft.updateVisit(visit.serial, { stepsLeft: visit.stepsLeft.slice(1) });
  } else {
    if (approval && isRefused(approval)) noteRefusedStep(draft, approval);
    if (needsTools(due)) draft.gate.onStep?.(call);
    const job = stepJob(draft, due);
    execute(draft, job.id, decide(draft, job));
  }
  return true;
}

function needsTools({ call, approval }: DueStep): boolean {
  return (call.use !== undefined || call.lookUps.length > 0) && !(approval && isRefused(approval));
}

/** A step has no caller to hear that its approval was denied or expired, so the run keeps that for the briefing. */
function noteRefusedStep(draft: Draft, { id, call, status, reason: given }: Approval): void {
  const reason = status === "denied" && given ? shorten(given, LONGEST_MESSAGE) : undefined;
  const others = draft.run.refusedSteps?.filter((step) => step.call !== call) ?? [];
  draft.update({ refusedSteps: [...others, { call, approval: id, isExpired: status === "expired", reason }] });
}

function stepJob(draft: Draft, { visit, call }: DueStep): PendingJob {
  return {
    id: `step-${draft.nextSerial()}`,
    origin: "step",
    actor: PAWL,
    tool: call.name,
    call: call.id,
    use: call.use,
    visit: visit.serial,
    given: {},
    writes: writes(call, draft.gate.catalog),
    detached: false,
  };
}
