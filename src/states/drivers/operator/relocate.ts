import type { State } from "../../../workflow/index.js";
import type { Draft } from "../../model/draft.js";
import { leavesOf, lineageOf, visitOf } from "../../model/states.js";
import { chartOf } from "../../transitions/chart.js";
import { checkEntries, enter, exit } from "../../transitions/visits.js";
import { adopt } from "../adopt.js";

/**
 * Moves a run that does not fit an edited workflow to one of its states, and adopts that workflow. The chart can't say
 * which states are left, since the edit may have removed them. Throws if what stays of the run still does not fit.
 */
export function relocate(draft: Draft, target: State, actor: string): void {
  const { workflow, run } = draft;
  const path = lineageOf(target).reverse();
  const firstEntered = path.find((state) => state === target || !visitOf(run, state.name)) ?? target;
  const outer = path.slice(0, path.indexOf(firstEntered));
  // The other regions of a parallel state go on as they are.
  const regions = outer.flatMap(({ parallel, children }) => (parallel ? children : []));
  const stays = (state: State) =>
    outer.includes(state) || lineageOf(state).some((around) => regions.includes(around) && !path.includes(around));
  const left = run.active.filter(({ state: name }) => {
    const state = workflow.states.get(name);
    return !state || !stays(state);
  });

  exit(draft, left.map(({ state }) => ({ name: state })).reverse(), false);
  draft.update({ transitions: run.transitions + 1, ended: undefined });
  const entered = chartOf(workflow)
    .activeAt(target)
    .filter((state) => lineageOf(state).includes(firstEntered));
  enter(draft, entered);
  adopt(draft);
  const move = { from: left.at(-1)?.state ?? "", to: target.name, state: leavesOf(workflow, draft.run) };
  draft.record("resumed", { to: target.name }, actor);
  draft.record("transition", { ...move, cause: "resume", entered: entered.map(({ name }) => name) }, actor);
  checkEntries(draft, entered);
}
