import { lineageOf, stateOf } from "../../states/index.js";
import type { State, Workflow } from "../../workflow/index.js";
import type { Route } from "../../workflow/routes.js";

/** The routes that a run may take, by the state that declares them. */
export type Routes = ReadonlyMap<State, readonly Route[]>;

/** A state and those within it that begin when it does. */
export function beginningOf(state: State): State[] {
  const first = state.children.filter(({ name }) => state.parallel || name === state.initial);
  return [state, ...first.flatMap(beginningOf)];
}

/** The states that are active once a run has come to `target` from far outside. */
export function activeAt(target: State): State[] {
  const around = lineageOf(target).flatMap((state) => {
    const { parent } = state;
    if (!parent) return [];
    const beside = parent.parallel ? parent.children.filter((region) => region !== state) : [];
    return [parent, ...beside.flatMap(beginningOf)];
  });
  return [...beginningOf(target), ...around];
}

/** The states that can be active at or after `start`, by these routes. */
export function reachable(workflow: Workflow, routes: Routes, start: State): Set<State> {
  const reached = new Set(activeAt(start));
  const isDone = (state: State): boolean => {
    const hasSucceeded = (child: State) => child.final === "success" && reached.has(child);
    return state.parallel
      ? state.children.every((region) => hasSucceeded(region) || isDone(region))
      : state.children.some(hasSucceeded);
  };
  const follow = ({ target }: Route) => {
    for (const state of activeAt(stateOf(workflow, target))) reached.add(state);
  };
  // A set's iterator also visits what is added on the way.
  for (const state of reached) {
    for (const route of routes.get(state) ?? []) if (route.kind !== "on_done") follow(route);
    for (const owner of lineageOf(state)) {
      const onDone = routes.get(owner)?.find(({ kind }) => kind === "on_done");
      if (onDone && isDone(owner)) follow(onDone);
    }
  }
  return reached;
}
