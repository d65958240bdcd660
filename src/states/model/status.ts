import type { JsonObject } from "../../common/json.js";
import type { Workflow } from "../../workflow/index.js";
import { isUnderWay, type Job, type SendRef } from "./job.js";
import type { Approval, Ending, Run, Visit } from "./run.js";
import { hasLiveMinions } from "./slots.js";

export type Status = "active" | "waiting" | "frozen" | "in_doubt" | Ending;

export function statusOf(workflow: Workflow, run: Run): Status {
  if (run.ended) return run.ended;
  if (run.frozen !== undefined) return "frozen";
  if (isInDoubt(run)) return "in_doubt";
  const waits = run.approvals.some(({ status }) => status === "pending") || handoffs(workflow, run).length > 0;
  return waits ? "waiting" : "active";
}

export function handoffs(workflow: Workflow, run: Run): Visit[] {
  return run.active.filter((visit) => workflow.states.get(visit.state)?.kind === "handoff" && !visit.stepsLeft.length);
}

/** Whether some process has calls of this run under way. That process holds the turn, and the lease. */
export function isBusy(run: Run): boolean {
  return run.jobs.some(isUnderWay);
}

/** Whether the run counts on a process being alive. */
export function needsLease(run: Run): boolean {
  return isBusy(run) || hasLiveMinions(run);
}

export function hasStepsUnderWay(run: Run): boolean {
  return run.jobs.some((job) => job.origin === "step" && isUnderWay(job));
}

/** While a write is open, nothing else changes states or variables, so it is applied to the run that it was judged on. */
export function hasOpenWrite(run: Run): boolean {
  return run.jobs.some((job) => job.writes);
}

export function isHalted({ ended, frozen }: Run): boolean {
  return Boolean(ended) || frozen !== undefined;
}

export function mayMove(run: Run): boolean {
  return !isHalted(run) && !hasOpenWrite(run);
}

export function isInDoubt(run: Run): boolean {
  return run.jobs.some((job) => job.sends?.some(({ status }) => status === "in_doubt"));
}

export function minionsMayWork(run: Run): boolean {
  return !isHalted(run) && !isInDoubt(run);
}

/** Whether an approval still affects its call. A denial does, so that a model can't ask again and again. */
export function isOpen({ status }: Approval): boolean {
  return status === "pending" || status === "approved" || status === "denied";
}

interface UnansweredWrite extends SendRef {
  readonly id: string;
  readonly use: string;
  readonly arguments: JsonObject;
  readonly inDoubt: boolean;
}

/** What `pawl resolve --write` takes. */
export function writeId({ id, sends }: Job, index: number): string {
  return sends?.length === 1 ? id : `${id}/${index}`;
}

/** The writes that were sent and have no recorded answer. */
export function unansweredWrites(run: Run): UnansweredWrite[] {
  const unanswered: UnansweredWrite[] = [];
  for (const job of run.jobs) {
    if (!job.writes || !job.sends) continue;
    job.sends.forEach((send, index) => {
      const { use, status } = send;
      if (!use || (status !== "sent" && status !== "in_doubt")) return;
      const id = writeId(job, index);
      unanswered.push({ id, job, index, send, use, arguments: send.arguments, inDoubt: status === "in_doubt" });
    });
  }
  return unanswered;
}
