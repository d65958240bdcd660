import { closure, groupBy } from "../../common/collections.js";
import { lineageOf, stateOf } from "../../states/index.js";
import type { Findings } from "../../workflow/findings.js";
import type { State, Workflow } from "../../workflow/index.js";
import { descendants } from "../../workflow/regions.js";
import type { Route } from "../../workflow/routes.js";
import { activeAt, type Routes, reachable } from "./paths.js";

/** Reports the states that no run comes to, and those that no run gets away from. */
export function lintStructure(workflow: Workflow, routes: Routes, findings: Findings): void {
  const reached = reachable(workflow, routes, workflow.root);
  for (const state of workflow.states.values()) {
    if (reached.has(state) || !state.parent || !reached.has(state.parent)) continue;
    findings.warning("unreachable_state", state.at, `no run can reach the state "${state.name}"`, {
      hint: "Lead to it with goto, next, after, on_done or on_error, or remove it.",
      onKey: true,
    });
  }

  const leaves = [...workflow.states.values()].filter((state) => reached.has(state) && isLeaf(state));
  const exits = new Map(leaves.map((leaf) => [leaf, exitsOf(leaf, workflow, routes)]));
  // A workflow with no successful end is meant to go on for as long as it has something to offer.
  const isMeantToEnd = workflow.root.children.some(({ final }) => final === "success");
  const stuck = leaves.filter(
    (leaf) => !endsItself(leaf) && exits.get(leaf)?.every(({ kind }) => kind === "on_error") !== false,
  );
  for (const leaf of stuck.filter((state) => isMeantToEnd || !offersTools(state))) {
    const hint = leaf.final
      ? `Add on_done to "${leaf.parent?.name}".`
      : "Give it a next or a tool with goto, or end the run there with final.";
    findings.warning("dead_end", leaf.at, `nothing leads on from the state "${leaf.name}"`, { hint, onKey: true });
  }
  if (isMeantToEnd) lintTraps(workflow, exits, [...stuck, ...leaves.filter(endsItself)], findings);
}

const isLeaf = ({ parent, children }: State) => parent !== undefined && children.length === 0;

function endsItself({ final, parent }: State): boolean {
  return final === "failure" || (final === "success" && !parent?.parent);
}

/** The states whose tools and routes can act while the run is in `leaf`. */
function companionsOf(leaf: State): State[] {
  return lineageOf(leaf).flatMap((state) => {
    const beside = state.parent?.parallel ? state.parent.children.filter((region) => region !== state) : [];
    return [state, ...beside.flatMap(descendants)];
  });
}

function offersTools(leaf: State): boolean {
  return companionsOf(leaf).some(({ tools, allow }) => tools.size > 0 || allow.length > 0);
}

function exitsOf(leaf: State, workflow: Workflow, routes: Routes): Route[] {
  const lineage = lineageOf(leaf);
  return companionsOf(leaf)
    .flatMap((state) => routes.get(state) ?? [])
    .filter(({ kind, from, target }) => {
      if (target === leaf.name) return false;
      if (lineage.includes(from)) return kind !== "on_done" || completes(leaf, from);
      const region = lineageOf(from).find(({ parent }) => parent && lineage.includes(parent));
      return !lineageOf(stateOf(workflow, target)).some((state) => state === region);
    });
}

/** Whether being in `leaf` counts towards the `on_done` of `owner`. Only regions pass that outward. */
function completes(leaf: State, owner: State): boolean {
  const lineage = lineageOf(leaf);
  return leaf.final === "success" && lineage.slice(2, lineage.indexOf(owner) + 1).every(({ parallel }) => parallel);
}

/** Reports the first state of each group that leads only to itself. `ends` need no further report. */
function lintTraps(workflow: Workflow, exits: Routes, ends: readonly State[], findings: Findings): void {
  const moves = [...exits].flatMap(([from, routes]) =>
    routes.flatMap(({ target }) => activeAt(stateOf(workflow, target)).filter(isLeaf)).map((to) => ({ from, to })),
  );
  const [after, before] = [groupBy(moves, ({ from }) => from), groupBy(moves, ({ to }) => to)];
  const explained = closure(ends, (state) => before.get(state)?.map(({ from }) => from) ?? []);
  for (const leaf of exits.keys()) {
    if (explained.has(leaf)) continue;
    for (const state of closure([leaf], (one) => after.get(one)?.map(({ to }) => to) ?? [])) explained.add(state);
    findings.warning("dead_end", leaf.at, `no final state can be reached from "${leaf.name}"`, {
      hint: "The states after it lead only to each other. Give one of them a route to a final state.",
      onKey: true,
    });
  }
}
