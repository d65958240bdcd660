import {
  hasWorkDue,
  isBusy,
  isRunning,
  leavesOf,
  marksMissing,
  marksOf,
  type Run,
  slotsWhere,
} from "../../../states/index.js";
import { passesThrough, type State, splitUse, stopOf, usesOf } from "../../../workflow/index.js";
import { answersTo, crashMatters } from "./answers.js";
import { hasYetToAct, isOverdue, minionEndings, minionMarkings, sampleUses, seatOf } from "./minions.js";
import { type Move, NOW, OPERATOR_FREEZE } from "./move.js";
import type { Situation, Space } from "./space.js";

export function movesFrom(space: Space, { run, detached }: Situation): Move[] {
  const answers = [...run.jobs, ...detached].flatMap((job) => answersTo(space, job));
  const crash: Move[] = crashMatters(space, run) ? [{ type: "crash" }] : [];
  const newCaller: Move[] = space.readsCaller && !run.ended ? [{ type: "caller changes" }] : [];
  // The top level's reads outlast the run of a chat.
  const lastReads = run.ended && stopOf(space.workflow) ? callsOf(space, space.workflow.root) : [];
  // To resume a run that the gate froze is an override.
  if (run.ended || (run.frozen ?? OPERATOR_FREEZE) !== OPERATOR_FREEZE)
    return [...answers, ...crash, ...newCaller, ...lastReads];
  if (!answers.length && !run.outbox.length && !space.reachability.mayReachClaimed(run)) return [];

  // A mark of another run reaches this one with any input, a mere tick too.
  const mayBeMarked = marksMissing(space.workflow.marks, marksOf(run)).length > 0;
  const tick: Move[] =
    mayBeMarked || hasDeadlinePassed(run) || hasWorkDue(space.workflow, run) ? [{ type: "tick" }] : [];
  const moves = [
    ...answers,
    ...crash,
    ...tick,
    ...passingTime(run),
    ...minionEndings(space, run),
    ...minionMarkings(space, run),
    ...newCaller,
  ];
  if (run.frozen !== undefined) return [...moves, ...decisions(run), { type: "resume" }];
  // A refusal can fail a state, and has the gate look at `next` again.
  const refusal: Move[] = space.recovers || space.readsClock ? [{ type: "refused call" }] : [];
  return [...callsOnOffer(space, run), ...moves, ...decisions(run), ...refusal, ...delays(space, run)];
}

function hasDeadlinePassed({ active, approvals }: Run): boolean {
  return (
    active.some(({ deadlines, slots }) => deadlines.some(({ at }) => at <= NOW) || slots?.some(isOverdue)) ||
    approvals.some(({ status, expiresAt }) => status !== "expired" && expiresAt <= NOW)
  );
}

type CallMove = Move & { type: "call" };

function callsOnOffer(space: Space, run: Run): Move[] {
  const { workflow, tools } = space;
  const states = run.active.flatMap(({ state }) => workflow.states.get(state) ?? []);
  const isOperators = ({ call }: CallMove) => call?.byOperator === true;
  // Only a plain read gets past a call under way, and that changes nothing but what a claim sees.
  const mayMatter = ({ use, call }: CallMove) =>
    !isBusy(run) || [use, ...(call ? usesOf(call) : [])].some((one) => one !== undefined && tools.includes(one));

  const outsiders = states.flatMap((state) =>
    callsOf(space, state).filter((move) => mayMatter(move) && (!state.minion || isOperators(move))),
  );
  const minions = slotsWhere(workflow, run, isRunning).flatMap((place) =>
    callsOf(space, place.state)
      .filter((move) => move.fits && !isOperators(move) && (mayMatter(move) || hasYetToAct(place)))
      .map((move) => ({ ...move, seat: seatOf(place) })),
  );
  return [...outsiders, ...minions];
}

function callsOf({ workflow, tools }: Space, state: State): CallMove[] {
  const declared = [...state.tools.values()].flatMap((call): CallMove[] => {
    const move = { type: "call", name: call.name, use: call.use, call, fits: true } as const;
    return call.kind === "submit" ? [move, { ...move, fits: false }] : [move];
  });
  const passed = [...new Set([...tools, ...sampleUses(state)])]
    .filter((use) => passesThrough(workflow, state, use))
    .map((use): CallMove => ({ type: "call", name: splitUse(use).tool, use, fits: true }));
  return [...declared, ...passed];
}

function decisions({ approvals }: Run): Move[] {
  return approvals.flatMap(({ status, call, expiresAt }) =>
    status === "pending" && expiresAt > NOW
      ? [true, false].map((approve): Move => ({ type: "decide", call, approve }))
      : [],
  );
}

/** The deadlines of different states may pass in any order. */
function passingTime({ active, approvals }: Run): Move[] {
  const deadlines = active.flatMap(({ state, deadlines }): Move[] => {
    const index = deadlines.findIndex(({ at }) => at > NOW);
    return index < 0 ? [] : [{ type: "deadline", state, index }];
  });
  const open = approvals.filter(({ status, expiresAt }) => status !== "expired" && expiresAt > NOW);
  return [...deadlines, ...open.map(({ call }): Move => ({ type: "expire", call }))];
}

function delays({ workflow, reachability }: Space, run: Run): Move[] {
  // While a run is held up, only the answer to a call can move it.
  const changes = run.jobs.flatMap(({ call = "" }) => [
    workflow.calls.get(call)?.onSuccess,
    workflow.calls.get(call)?.onFailure,
  ]);
  const targets = changes.flatMap((change) => change?.goto.map(({ target }) => target) ?? []);
  if (!reachability.hasRaces([...leavesOf(workflow, run), ...targets])) return [];
  const states = run.active.flatMap(({ state }) => workflow.states.get(state) ?? []);
  const hasOtherWrites = states.some(({ allow, minion }) => allow.length || minion?.each);
  const write: Move[] = hasOtherWrites && !run.jobs.length ? [{ type: "other write" }] : [];
  // To freeze a run in which nothing is under way only lets time pass.
  return run.jobs.length || run.approvals.length ? [...write, { type: "freeze" }] : write;
}
