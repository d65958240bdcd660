import type { Call, State, Template, Workflow } from "../../../workflow/index.js";

/** The gate builds a chart for each workflow that it meets, so all searches share one. */
const copies = new WeakMap<Workflow, Workflow>();

/** The workflow, changed only in ways that keep every way to break a claim. */
export function simplified(written: Workflow): Workflow {
  let copy = copies.get(written);
  if (!copy) {
    copy = {
      ...written,
      observes: false,
      // A minion's instructions can do no more than fail it, and it may fail at any time.
      ...copyStates(written, (state) => (state.minion ? { instructions: [] } : {})),
      calls: new Map([...written.calls].map(([id, call]) => [id, oneByOne(call)])),
      // To be cancelled for idleness only cuts a run short.
      limits: { ...written.limits, idleMs: undefined },
    };
    copies.set(written, copy);
  }
  return copy;
}

export function isOfUnknownLength(list: Template): boolean {
  return !Array.isArray(list.source);
}

/** Sent one by one, a second item stands for any that is sent later than it was judged. */
function oneByOne(call: Call): Call {
  return call.each && isOfUnknownLength(call.each.in) ? { ...call, each: { ...call.each, concurrency: 1 } } : call;
}

/** The tree of states, each with what `change` gives for it. */
export function copyStates(
  { root }: Workflow,
  change: (state: State) => Partial<State>,
): Pick<Workflow, "root" | "states"> {
  const states = new Map<string, State>();
  const copy = (state: State, parent: State | undefined): State => {
    const children: State[] = [];
    const made: State = { ...state, ...change(state), parent, children };
    states.set(made.name, made);
    children.push(...state.children.map((child) => copy(child, made)));
    return made;
  };
  return { root: copy(root, undefined), states };
}
