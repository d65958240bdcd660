import type { State, Workflow } from "../../workflow/index.js";
import type { Run, Visit } from "./run.js";

export function stateOf(workflow: Workflow, name: string): State {
  const state = workflow.states.get(name);
  // INVARIANT: a run's states are checked against the workflow when it is loaded.
  if (!state) throw new Error(`The workflow ${workflow.name} has no state ${name}.`);
  return state;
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

/** The innermost active state within `state`, stopping at a state that splits into regions. */
export function currentStateWithin(run: Run, state: State): State {
  const child = state.parallel ? undefined : state.children.find(({ name }) => visitOf(run, name));
  return child ? currentStateWithin(run, child) : state;
}
