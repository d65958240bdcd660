import { type Call, EvaluationError, type Workflow } from "../../workflow/index.js";
import { type Draft, stateOf } from "../draft.js";
import { PAWL } from "../events.js";
import { failState } from "../moves/visits.js";
import { writes } from "../offer/tools.js";
import type { Approval, Job, Run, Visit } from "../run.js";
import { evaluateWhen } from "../scope.js";
import { mayMove, stepsAreDone } from "../status.js";
import { denial } from "./approvals.js";
import { examine } from "./examine.js";
import { isUsedUp } from "./max-calls.js";
import { conclude } from "./progress.js";
import { noteRefusedStep } from "./refused-steps.js";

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
    const approval = run.approvals.findLast((other) => other.call === call.id && other.visit === visit.serial);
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
    failState(draft, visit.state, {
      code: "state_failed",
      message: `when of the step ${call.name}: ${applies.message}`,
    });
  } else if (!applies || isUsedUp(draft, call)) {
    draft.updateVisit(visit.serial, { stepsLeft: visit.stepsLeft.slice(1) });
  } else if (approval && isRefused(approval)) {
    noteRefusedStep(draft, call, approval);
    conclude(draft, stepJob(draft, due), denial(approval));
  } else {
    examine(draft, stepJob(draft, due));
  }
  return true;
}

function needsTools({ call, approval }: DueStep): boolean {
  return (call.use !== undefined || call.lookUps.length > 0) && !(approval && isRefused(approval));
}

function isRefused({ status }: Approval): boolean {
  return status === "denied" || status === "expired";
}

function stepJob(draft: Draft, { visit, call }: DueStep): Job {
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
