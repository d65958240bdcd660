import {
  type Approval,
  callOf,
  isRunning,
  type Job,
  type PendingJob,
  type Run,
  slotsWhere,
  stateOf,
} from "../../../states/index.js";
import { boundToTheClock } from "../../sources.js";
import { type Branch, OutOfReach } from "../symbolic/facts.js";
import { withoutAnswers } from "./callers.js";
import { keptCounts, withCounts } from "./counters.js";
import { hasYetToAct, isFirstAct, withPlainSlots } from "./minions.js";
import type { Move } from "./move.js";
import type { Played } from "./play.js";
import type { LookUpRequest, Situation, Space } from "./space.js";
import type { Definition, Variables } from "./variables.js";

const MOST_FACTS_OF_A_CALL = 64;
const MOST_NOTICES_HELD = 3;

/** What is left of a move once all that can't bear on the future is dropped. Its facts are still all of the branch's. */
export function situationAfter(
  space: Space,
  variables: Variables,
  { from, move, branch }: { from: Situation | undefined; move: Move; branch: Branch },
  { outcome, memory }: Played,
): { situation: Situation; definitions: Definition[] } {
  const { workflow, tools } = space;
  const { vars, definitions } = variables.simplify(branch, outcome.run.vars, from?.run.vars);
  const run: Run = {
    ...withCounts(withPlainSlots(workflow, outcome.run), keptCounts(space, outcome.run)),
    vars,
    jobs: outcome.run.jobs.map((job) =>
      withFewTries(space, move.type === "caller changes" ? withoutAnswers(job) : job),
    ),
    approvals: stepApprovals(space, outcome.run),
    // To be handed an earlier result changes nothing.
    uncollected: [],
    routed: outcome.run.routed.filter((name) => space.reachability.aheadOf(outcome.run).has(stateOf(workflow, name))),
    outbox: outcome.run.outbox.filter((notice) => notice.type === "notify" && tools.includes(notice.use)),
  };

  const lookUps = new Map<string, readonly LookUpRequest[]>(from?.lookUps);
  const detached = (from?.detached ?? [])
    .filter((job) => !("job" in move) || job.id !== move.job.id)
    .map((job) => (move.type === "caller changes" ? withoutAnswers(job) : job));
  for (const effect of outcome.effects) {
    if (effect.type === "look_up") lookUps.set(effect.job.id, effect.requests);
    if ((effect.type === "look_up" || effect.type === "send") && isWorthAnswering(space, run, effect.job, detached))
      detached.push(effect.job);
  }
  const waiting = [...run.jobs, ...detached].filter((job): job is PendingJob => !job.sends);
  for (const id of lookUps.keys()) if (!waiting.some((job) => job.id === id)) lookUps.delete(id);

  if (run.outbox.length > MOST_NOTICES_HELD) throw new OutOfReach("Calls of notify can pile up without bound.");
  const endless = waiting.find(({ facts }) => Object.keys(facts ?? {}).length > MOST_FACTS_OF_A_CALL);
  if (endless)
    throw new OutOfReach(`The look-ups of ${endless.tool} have other arguments each time that they are checked.`);
  // The gate binds them at the first look-up and judges after the last, but a move has only one unknown time.
  const timed = waiting.find((job) => boundToTheClock(callOf(workflow, job)).length > 0);
  if (timed) throw new OutOfReach(`The arguments of ${timed.tool} read now, which moves on during its look-ups.`);
  return { situation: { run, known: branch.known, memory, detached, lookUps }, definitions };
}

/** No rule tells greater counts apart. */
function withFewTries({ workflow, claim }: Space, job: Job): Job {
  const { retry = 0, maxCalls } = workflow.calls.get(job.call ?? "") ?? {};
  const isPlain = !job.writes && !retry && maxCalls === undefined && claim.kind !== "only_after";
  const most = isPlain ? 1 : Math.max(retry, 1) + 1;
  if (!job.sends) return job;
  return {
    ...job,
    sends: job.sends.map((send) => ({
      ...send,
      tries: Math.min(send.tries, most),
      mayHaveArrived: send.mayHaveArrived && !isPlain,
    })),
  };
}

/** Of each step that is still to be taken, the approvals that the gate would look at: those given, and the latest. */
function stepApprovals({ workflow }: Space, { approvals, active }: Run): Approval[] {
  return approvals.flatMap((approval) => {
    const { call, visit, status } = approval;
    const isLatest = approvals.findLast((other) => other.call === call) === approval;
    const isAhead = active.some(({ serial, stepsLeft }) => serial === visit && stepsLeft.includes(call));
    const bears =
      (isLatest || status === "approved") &&
      isAhead &&
      status !== "used" &&
      status !== "stale" &&
      workflow.calls.has(call);
    return bears ? [{ ...approval, arguments: null }] : [];
  });
}

/**
 * A detached call can't change the run, so one matters only by what it may still send, or by being counted. They don't
 * meet each other, so a claim that any can break is broken by one; or by two, where one must spoil and one offend.
 * A minion may need one more, to have acted at all.
 */
function isWorthAnswering({ workflow, claim, tools }: Space, run: Run, job: Job, kept: readonly Job[]): boolean {
  if (!job.detached) return false;
  const room = (claim.kind === "only_after" ? 2 : 1) + slotsWhere(workflow, run, isRunning).filter(hasYetToAct).length;
  if (kept.length >= room) return false;
  if (isFirstAct(workflow, run, job)) return true;
  const call = workflow.calls.get(job.call ?? "");
  const bears = (use: string | undefined) => use !== undefined && tools.includes(use);
  if (!job.sends) return bears(job.use) || Boolean(call?.lookUps.some(({ use }) => bears(use)));
  return bears(job.use) && (claim.kind === "at_most" || (job.sends[0]?.tries ?? 0) <= (call?.retry ?? 0));
}
