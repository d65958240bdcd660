import { type AnyStateMachine, createMachine, initialTransition, type StateValue, transition } from "xstate";
import { descendants, type State, type Workflow } from "../../workflow/index.js";

/** The states that one edge leaves and enters, each in the order that it happens. */
export interface Move {
  readonly exited: readonly State[];
  readonly entered: readonly State[];
}

interface Node {
  id?: string;
  type?: "parallel";
  initial?: string;
  states?: Record<string, Node>;
  on?: Record<string, string>;
  entry?: Action;
  exit?: Action;
}

/** Entering or leaving a state is an XState action, so the actions of a transition list the states in order. */
type Action = { type: keyof Move; params: { state: State } };

const MOST_CACHED_MOVES = 10_000;
const charts = new WeakMap<Workflow, Chart>();

export function chartOf(workflow: Workflow): Chart {
  let chart = charts.get(workflow);
  if (!chart) {
    chart = new Chart(workflow);
    charts.set(workflow, chart);
  }
  return chart;
}

/**
 * The hierarchy and regions of a workflow, as an XState machine with one event for each state: "go there". The
 * innermost active state around the target takes the event, so nothing outside it is disturbed.
 */
class Chart {
  readonly #root: State;
  /** XState gives dots and `#` a meaning, so states go by number there. */
  readonly #keys: ReadonlyMap<State, string>;
  readonly #machine: AnyStateMachine;
  readonly #moves = new Map<string, Move>();
  #beginning: Move | undefined;

  constructor({ root, states }: Workflow) {
    this.#root = root;
    this.#keys = new Map([...states.values()].map((state, index) => [state, `s${index}`]));
    this.#machine = createMachine(this.#node(root));
  }

  begin(): Move {
    this.#beginning ??= toMove(initialTransition(this.#machine)[1]);
    return this.#beginning;
  }

  move(active: readonly State[], target: State): Move {
    const key = [target, ...active].map((state) => this.#key(state)).join();
    let move = this.#moves.get(key);
    if (!move) {
      const snapshot = this.#machine.resolveState({ value: this.#value(this.#root, new Set(active)), context: {} });
      move = toMove(transition(this.#machine, snapshot, { type: this.#key(target) })[1]);
      if (this.#moves.size >= MOST_CACHED_MOVES) this.#moves.clear();
      this.#moves.set(key, move);
    }
    return move;
  }

  /** The states that are active once a new run has gone to `target`, in the file's order. */
  activeAt(target: State): State[] {
    const first = this.begin().entered;
    const { exited, entered } = this.move(first, target);
    const active = new Set([...first.filter((state) => !exited.includes(state)), ...entered]);
    return descendants(this.#root).filter((state) => active.has(state));
  }

  #key(state: State): string {
    return this.#keys.get(state) ?? "";
  }

  #node(state: State): Node {
    const node: Node = {
      id: this.#key(state),
      entry: { type: "entered", params: { state } },
      exit: { type: "exited", params: { state } },
    };
    if (!state.parallel) return { ...node, ...this.#oneOf(state.children, state.initial) };
    // Each region is wrapped in a node of its own, so that entering it again does not restart the other regions.
    const regions = state.children.map((region) => [this.#key(region), this.#oneOf([region], region.name)]);
    return { ...node, type: "parallel", states: Object.fromEntries(regions) };
  }

  #oneOf(children: readonly State[], initialName: string | undefined): Node {
    const initial = children.find(({ name }) => name === initialName) ?? children[0];
    if (!initial) return {};
    const targets = children.flatMap(descendants).map((target) => this.#key(target));
    return {
      initial: this.#key(initial),
      states: Object.fromEntries(children.map((child) => [this.#key(child), this.#node(child)])),
      on: Object.fromEntries(targets.map((target) => [target, `#${target}`])),
    };
  }

  #value(state: State, active: ReadonlySet<State>): StateValue {
    return Object.fromEntries(
      state.children
        .filter((child) => active.has(child))
        .map((child) => {
          const key = this.#key(child);
          const value = this.#value(child, active);
          return [key, state.parallel ? { [key]: value } : value];
        }),
    );
  }
}

function toMove(actions: readonly unknown[]): Move {
  const statesOf = (type: keyof Move) =>
    (actions as Action[]).flatMap((action) => (action.type === type ? [action.params.state] : []));
  return { exited: statesOf("exited"), entered: statesOf("entered") };
}
