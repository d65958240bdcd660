import { isUnderWay, type Job, type Run } from "../../../states/index.js";
import { type Ending, type Move, OTHER_WRITE } from "./move.js";
import type { Space } from "./space.js";

/** The ways in which a job's look-ups, sends and doubts can end next. */
export function answersTo(space: Space, job: Job): Move[] {
  if (!job.sends) return [{ type: "looked up", job }];
  const call = space.workflow.calls.get(job.call ?? "");
  const endings: Ending[] = ["success"];
  if (job.use !== OTHER_WRITE) endings.push("error");
  if (!failsOneWay(space, job)) endings.push("lost", "unsent");
  // A cancelled call skips `on_failure`, and is not tried again; nor is one whose answer was too large.
  if (call?.onFailure || call?.retry) endings.push("cancelled", "lost and cancelled");
  if (call?.retry) endings.push("too large");

  return job.sends.flatMap(({ status }, index): Move[] => {
    const answer = (ending: Ending): Move => ({ type: "answer", job, index, ending });
    if (status === "sent") return endings.map(answer);
    if (status !== "in_doubt") return [];
    const resolutions = [true, false].map((done): Move => ({ type: "resolve", job, index, done }));
    // A late answer differs from an operator's word only where it is weighed, read or counted.
    const isLateOfNote = call?.failedWhen || call?.onFailure || call?.maxCalls !== undefined;
    return isLateOfNote ? [...resolutions, answer("success"), answer("error")] : resolutions;
  });
}

/** Whether a crash now could do what no slow answer can. */
export function crashMatters(space: Space, { jobs, active }: Run): boolean {
  const hasRegions = active.some(({ state }) => space.workflow.states.get(state)?.parallel);
  // Until a step's read is sent again, the turn is free for another region.
  const freesTurn = ({ origin, writes }: Job) => hasRegions && origin === "step" && !writes;
  return jobs.some((job) => isUnderWay(job) && (!failsOneWay(space, job) || freesTurn(job)));
}

/**
 * Whether neither the claim nor a rule tells this job's mishaps apart. To be lost, or to be in doubt and then resolved,
 * is then one more way to succeed or fail slowly.
 */
function failsOneWay({ workflow, tools }: Space, job: Job): boolean {
  const { retry, idempotent, onFailure, failedWhen, maxCalls } = workflow.calls.get(job.call ?? "") ?? {};
  const isClaimed = [job.use, workflow.notify?.use].some((use) => use !== undefined && tools.includes(use));
  return Boolean(job.sends) && !(isClaimed || retry || idempotent || onFailure || failedWhen || maxCalls !== undefined);
}
