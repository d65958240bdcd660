import type { JsonObject } from "../common/json.js";
import type { State, Workflow } from "../workflow/index.js";
import { hasLiveMinions } from "./minions/slots.js";
import type { Ending, Job, Run, Send, Visit } from "./run.js";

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

/** The names of the innermost active states. */
export function leavesOf(workflow: Workflow, run: Run): string[] {
  return run.active.map(({ state }) => state).filter((name) => !workflow.states.get(name)?.children.length);
}

export function visitOf(run: Run, state: string): Visit | undefined {
  return run.active.find((visit) => visit.state === state);
}

/** A state and those around it, from the inside out. */
export function lineageOf(state: State): State[] {
  return state.parent ? [state, ...lineageOf(state.parent)] : [state];
}

/** The active states, deepest first, and in the file's order among equals. */
export function innermostFirst(workflow: Workflow, run: Run): { state: State; visit: Visit }[] {
  const active: { state: State; visit: Visit; depth: number }[] = [];
  for (const visit of run.active) {
    // A finished run may name states that the file has lost since.
    const state = workflow.states.get(visit.state);
    if (state) active.push({ state, visit, depth: lineageOf(state).length });
  }
  return active.sort((a, b) => b.depth - a.depth);
}

/** Whether the steps of this state, and of those around it, are done. */
export function stepsAreDone(run: Run, state: State | undefined): boolean {
  if (!state) return true;
  return visitOf(run, state.name)?.stepsLeft.length === 0 && stepsAreDone(run, state.parent);
}

export function isUnderWay(job: Job): boolean {
  return !job.sends || job.sends.some(({ status }) => status === "sent");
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

/** While a write is open nothing else changes states or variables, so it is applied to what it was judged on. */
export function hasOpenWrite(run: Run): boolean {
  return run.jobs.some((job) => job.writes);
}

export function mayMove(run: Run): boolean {
  return !run.ended && run.frozen === undefined && !hasOpenWrite(run);
}

export function isInDoubt(run: Run): boolean {
  return run.jobs.some((job) => job.sends?.some(({ status }) => status === "in_doubt"));
}

interface UnansweredWrite {
  /** What `pawl resolve --write` takes. */
  readonly id: string;
  readonly job: Job;
  readonly index: number;
  readonly send: Send;
  readonly use: string;
  readonly arguments: JsonObject;
  readonly inDoubt: boolean;
}

/** The writes that were sent and have no recorded answer. */
export function unansweredWrites(run: Run): UnansweredWrite[] {
  const unanswered: UnansweredWrite[] = [];
  for (const job of run.jobs.filter(({ writes }) => writes)) {
    job.sends?.forEach((send, index, { length }) => {
      const { use, status } = send;
      if (!use || (status !== "sent" && status !== "in_doubt")) return;
      const id = length === 1 ? job.id : `${job.id}/${index}`;
      unanswered.push({ id, job, index, send, use, arguments: send.arguments, inDoubt: status === "in_doubt" });
    });
  }
  return unanswered;
}
