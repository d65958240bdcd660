import type { Workflow } from "../../workflow/index.js";
import type { Draft } from "../model/draft.js";
import type { Run, Visit } from "../model/run.js";
import { stateOf } from "../model/states.js";
import { mayMove, needsLease } from "../model/status.js";
import { tryTransition } from "./transition.js";
import { endRun } from "./visits.js";

interface Timer {
  readonly at: number;
  /** Absent for `limits.idle`. */
  readonly visit?: Visit;
}

/** The timer that fires next. All of them wait while the run is frozen or a write is open. */
export function nextTimer({ limits }: Workflow, run: Run): Timer | undefined {
  if (!mayMove(run)) return undefined;
  let next: Timer | undefined = limits.idleMs && !needsLease(run) ? { at: run.usedAt + limits.idleMs } : undefined;
  for (const visit of run.active) {
    const [deadline] = visit.deadlines;
    if (deadline && (!next || deadline.at <= next.at)) next = { at: deadline.at, visit };
  }
  return next;
}

export function fireTimer(draft: Draft): boolean {
  const timer = nextTimer(draft.workflow, draft.run);
  if (!timer || timer.at > draft.now) return false;
  const [deadline, ...later] = timer.visit?.deadlines ?? [];
  if (timer.visit && deadline) {
    draft.updateVisit(timer.visit.serial, { deadlines: later });
    tryTransition(draft, { from: stateOf(draft.workflow, timer.visit.state), to: deadline.target, cause: "after" });
  } else {
    endRun(draft, "cancelled", { reason: "The run was unused for longer than limits.idle." });
  }
  return true;
}
