import { closure } from "../../common/collections.js";
import type { Call, Expression, State, Workflow } from "../../workflow/index.js";
import type { Run } from "../model/run.js";
import { isInDoubt } from "../model/status.js";

const readersOfNow = new WeakMap<State, boolean>();

/** Whether the offer can change though the run does not, because a tool's `when` or description reads `now`. */
export function offerFollowsClock(workflow: Workflow, run: Run): boolean {
  return !run.ended && run.active.some(({ state }) => readsNow(workflow.states.get(state)));
}

function readsNow(state: State | undefined): boolean {
  if (!state) return false;
  const reads = readersOfNow.get(state) ?? [...state.tools.values()].some(followsClock);
  readersOfNow.set(state, reads);
  return reads;
}

function followsClock({ when, description, let: lets }: Call): boolean {
  const namesIn = (parts: readonly (Expression | undefined)[] = []) =>
    parts.flatMap((part) => [...(part?.reads ?? [])]);
  const direct = namesIn([when, ...(description?.expressions ?? [])]);
  return closure(direct, (name) => namesIn(lets[name]?.expressions)).has("now");
}

/** True when two revisions of a run surely have the same offer and instructions. It evaluates no expression. */
export function offersAlike(workflow: Workflow, a: Run, b: Run): boolean {
  const parts = ["active", "vars", "owner", "marks", "conversations", "sent", "error", "ended", "frozen"] as const;
  return parts.every((part) => a[part] === b[part]) && isInDoubt(a) === isInDoubt(b) && !offerFollowsClock(workflow, a);
}
