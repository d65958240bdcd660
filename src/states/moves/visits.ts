import { isJsonObject, type JsonObject } from "../../common/json.js";
import { ROOT, type State } from "../../workflow/index.js";
import { voidApprovals } from "../calls/approvals.js";
import { callOff } from "../calls/call-off.js";
import { type Draft, stateOf } from "../draft.js";
import { dismissMinions } from "../minions/end.js";
import { type Fault, LONGEST_MESSAGE, shorten } from "../reply.js";
import { addTo, countOf, type Ending, type Notice, type Visit } from "../run.js";
import { innermostFirst, visitOf } from "../status.js";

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
  tellHooks(
    draft,
    states.map(({ name }) => ({ type: "entered", state: name })),
  );
}

/** Holds each state just entered to its `max_visits` and its `input`. */
export function checkEntries(draft: Draft, states: readonly State[]): void {
  for (const state of states) {
    const breach = entryBreach(draft, state);
    if (breach) failState(draft, state.name, { code: "state_failed", message: breach });
  }
}

function entryBreach({ gate, run }: Draft, { name, maxVisits, input }: State): string | undefined {
  if (maxVisits !== undefined && countOf(run.visits, name) > maxVisits) {
    return `The state ${name} may be entered at most ${maxVisits} times.`;
  }
  const problems = input ? gate.evaluator.problems(input, namedVars(input.json, run.vars)) : [];
  return problems.length ? `The variables do not fit the input of ${name}: ${problems.join("; ")}` : undefined;
}

/** The variables that a state's `input` names. */
export function namedVars({ properties, required }: JsonObject, vars: JsonObject): JsonObject {
  const names = [
    ...Object.keys(isJsonObject(properties) ? properties : {}),
    ...(Array.isArray(required) ? required : []),
  ];
  return Object.fromEntries(Object.entries(vars).filter(([name]) => names.includes(name)));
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
  for (const job of draft.run.jobs) if (serials.has(job.visit)) callOff(draft, job);
  for (const visit of visits) if (visit.slots) dismissMinions(draft, visit, success);
  voidApprovals(draft, ({ visit }) => serials.has(visit));
  const exits = visits.map(({ state, enteredAt, fault }) => ({
    type: "exited" as const,
    state,
    success: success && !fault && stateOf(draft.workflow, state).final !== "failure",
    durationMs: draft.now - enteredAt,
  }));
  tellHooks(draft, exits);
}

/** A process without tools leaves its notices for one with them, unless the run has no hooks to hear them. */
function tellHooks(draft: Draft, notices: readonly Exclude<Notice, { type: "notify" }>[]): void {
  if (!draft.run.hasHooks && !draft.gate.canSend) return;
  draft.update({ outbox: [...draft.run.outbox, ...notices.filter(({ state }) => state !== ROOT)] });
}

/** Notes a state failure. It is followed to `on_error` as soon as no write is open. */
export function failState(draft: Draft, state: string, { code, message }: Fault): void {
  const visit = visitOf(draft.run, state);
  if (!visit || visit.fault || draft.run.ended) return;
  draft.updateVisit(visit.serial, { fault: { code, message: shorten(message, LONGEST_MESSAGE) } });
}

/** The state that the run is in, seen from `state`: the innermost one, short of a split into regions. */
export function currentStateWithin(draft: Draft, state: State): State {
  const child = state.parallel ? undefined : state.children.find(({ name }) => visitOf(draft.run, name));
  return child ? currentStateWithin(draft, child) : state;
}

function inFileOrder({ workflow }: Draft, visits: readonly Visit[]): Visit[] {
  const within = (state: State): Visit[] => {
    const visit = visits.find((candidate) => candidate.state === state.name);
    return visit ? [visit, ...state.children.flatMap(within)] : [];
  };
  // Without regions the active states are one line, which is in order already.
  return visits.some(({ state }) => stateOf(workflow, state).parallel) ? within(workflow.root) : [...visits];
}
