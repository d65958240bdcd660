import { lineageOf } from "../../states/index.js";
import { ROOT, type Workflow } from "../../workflow/index.js";
import type { CallerCounts, RemovedState, RunCounts, StateCounts } from "../types.js";
import type { IndexedRun } from "./run-index.js";

const EXAMPLES = 5;

/** A run counts once in each state around its innermost ones, as the workflow nests them now. */
export function countByState(runs: readonly IndexedRun[], workflow: Workflow | undefined) {
  const present = new Map<string, StateCounts>();
  const removed = new Map<string, RemovedState>();
  for (const run of runs) {
    const within = new Set<string>();
    for (const name of run.states) {
      const state = workflow?.states.get(name);
      if (state) for (const outer of lineageOf(state)) within.add(outer.name);
      else if (!workflow) within.add(name);
      else {
        const { examples } = add(removed, name, run, { state: name, open: 0, ended: 0, examples: [] });
        if (!run.hasEnded && examples.length < EXAMPLES) examples.push({ id: run.id, name: run.name });
      }
    }
    within.delete(ROOT);
    for (const state of within) add(present, state, run, { state, open: 0, ended: 0 });
  }
  return { states: [...present.values()], removedStates: [...removed.values()] };
}

/** `runs` are oldest first, and a caller goes by the name in their newest one. */
export function countByCaller(runs: readonly IndexedRun[]): CallerCounts[] {
  const callers = new Map<string, CallerCounts>();
  for (const run of runs.toReversed()) {
    add(callers, run.ownerId, run, { id: run.ownerId, name: run.ownerName, open: 0, ended: 0 });
  }
  return [...callers.values()].sort((a, b) => b.open + b.ended - (a.open + a.ended));
}

function add<Counts extends RunCounts>(all: Map<string, Counts>, key: string, run: IndexedRun, empty: Counts): Counts {
  const counts = all.get(key) ?? empty;
  all.set(key, counts);
  counts[run.hasEnded ? "ended" : "open"]++;
  return counts;
}
