import type { State } from "../../workflow/index.js";
import type { Draft } from "../model/draft.js";
import { queueHooks } from "../model/outbox.js";
import { addTo, countOf, type Ending, type Visit } from "../model/run.js";
import { namedVars } from "../model/scope.js";
import { innermostFirst, stateOf, visitOf } from "../model/states.js";
import { voidApprovals } from "../teardown/approvals.js";
import { cancelJob } from "../teardown/jobs.js";
import { endMinionsOf } from "../teardown/minions.js";

/** Begins a visit to each state, outer ones first. */
export function enter(draft: Draft, states: readonly State[]): void {
  const visits = states.map(
    (state): Visit => ({
      state: state.name,
      serial: draft.nextSerial(),
      enteredAt: draft.now,
      stepsLeft: state.steps.map(({ id }) => id),
      deadlines: state.after
        .map(({ delayMs, target }) => ({ at: draft.now + delayMs, target }))
        .sort((a, b) => a.at - b.at),
    }),
  );
  draft.update({
    active: inFileOrder(draft, [...draft.run.active, ...visits]),
    visits: states.reduce((counts, { name }) => addTo(counts, name, 1), draft.run.visits),
  });
  queueHooks(
    draft,
    states.map(({ name }) => ({ type: "entered", state: name })),
  );
}

/** Fails each state just entered that is past its `max_visits`, or whose `input` the variables don't fit. */
export function checkEntries(draft: Draft, states: readonly State[]): void {
  for (const state of states) {
    const violation = checkEntry(draft, state);
    if (violation) draft.failState(state.name, violation);
  }
}

function checkEntry({ gate, run }: Draft, { name, maxVisits, input }: State): string | undefined {
  if (maxVisits !== undefined && countOf(run.visits, name) > maxVisits) {
    return `The state ${name} may be entered at most ${maxVisits} times.`;
  }
  const problems = input ? gate.evaluator.problems(input, namedVars(input.json, run.vars)) : [];
  return problems.length ? `The variables do not fit the input of ${name}: ${problems.join("; ")}` : undefined;
}

/** Ends the visits to these states, with the calls and approvals that belong to them. */
export function exit(draft: Draft, states: readonly Pick<State, "name">[], success: boolean): void {
  const visits = states.flatMap(({ name }) => visitOf(draft.run, name) ?? []);
  // A finished run keeps its states to be shown, and has closed their visits already.
  if (!draft.run.ended) close(draft, visits, success);
  const serials = new Set(visits.map(({ serial }) => serial));
  draft.update({ active: draft.run.active.filter(({ serial }) => !serials.has(serial)) });
}

export function endRun(draft: Draft, status: Ending, why: { reason?: string; actor?: string } = {}): void {
  const visits = innermostFirst(draft.workflow, draft.run).map(({ visit }) => visit);
  close(draft, visits, status === "succeeded");
  draft.update({ ended: status, frozen: undefined });
  draft.record("run_ended", { status, reason: why.reason }, why.actor);
}

function close(draft: Draft, visits: readonly Visit[], success: boolean): void {
  const serials = new Set(visits.map(({ serial }) => serial));
  for (const job of draft.run.jobs) if (serials.has(job.visit)) cancelJob(draft, job);
  for (const visit of visits) if (visit.slots) endMinionsOf(draft, visit, success);
  voidApprovals(draft, ({ visit }) => serials.has(visit));
  const exits = visits.map(({ state, enteredAt, fault }) => ({
    type: "exited" as const,
    state,
    success: success && !fault && stateOf(draft.workflow, state).final !== "failure",
    durationMs: draft.now - enteredAt,
  }));
  queueHooks(draft, exits);
}

function inFileOrder({ workflow }: Draft, visits: readonly Visit[]): Visit[] {
  const within = (state: State): Visit[] => {
    const visit = visits.find((candidate) => candidate.state === state.name);
    return visit ? [visit, ...state.children.flatMap(within)] : [];
  };
  // Without regions the active states are one line, which is in order already.
  return visits.some(({ state }) => stateOf(workflow, state).parallel) ? within(workflow.root) : [...visits];
}
