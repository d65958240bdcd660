import { hasWorkDue, nextDeadline, offerFollowsClock, type Run } from "../states/index.js";
import type { Context } from "./context.js";

/** A killed process tells nobody, so whoever waits on its lease looks this often. */
const LEASE_CHECK_MS = 200;
/** No deadline says when a guard that reads `now` will change its answer. */
const CLOCK_CHECK_MS = 1000;

/** When to look at a run again though no input comes. `isWatched` says that somebody follows its offer. */
export function nextWakeAt(
  { workflow, clock }: Context,
  run: Run,
  { waitsOnLease, isWatched }: { waitsOnLease: boolean; isWatched: boolean },
): number {
  return Math.min(
    nextDeadline(workflow, run) ?? Infinity,
    waitsOnLease ? clock.now() + LEASE_CHECK_MS : Infinity,
    isWatched && offerFollowsClock(workflow, run) ? clock.now() + CLOCK_CHECK_MS : Infinity,
  );
}

/** Whether a deadline has passed, or there is work to start and this process has the tools for it. */
export function isAnythingDue({ workflow, clock, toolbox }: Context, run: Run): boolean {
  if (toolbox && hasWorkDue(workflow, run)) return true;
  return (nextDeadline(workflow, run) ?? Infinity) <= clock.now();
}
