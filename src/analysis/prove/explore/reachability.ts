import { closure } from "../../../common/collections.js";
import { lineageOf, type Run } from "../../../states/index.js";
import { passesThrough, type State, usesOf, type Workflow } from "../../../workflow/index.js";
import { descendants } from "../../../workflow/regions.js";
import { callsOf, routesOf } from "../../../workflow/routes.js";

/** Where runs can still go by the edges of the file, whatever their conditions say. */
export class Reachability {
  readonly #workflow: Workflow;
  /** The states that have a way to a claimed tool. */
  readonly #bearing: readonly State[];
  readonly #ahead = new Map<string, ReadonlySet<State>>();

  constructor(workflow: Workflow, claimed: readonly string[]) {
    const isClaimed = (use: string | undefined) => use !== undefined && claimed.includes(use);
    this.#workflow = workflow;
    this.#bearing = [...workflow.states.values()].filter(
      (state) =>
        isClaimed(workflow.notify?.use) ||
        claimed.some((use) => passesThrough(workflow, state, use)) ||
        callsOf(state).flatMap(usesOf).some(isClaimed),
    );
  }

  /** The states that are active or may become so. */
  aheadOf({ active }: Run): ReadonlySet<State> {
    const key = JSON.stringify(active.map(({ state }) => state));
    const ahead =
      this.#ahead.get(key) ?? this.#from(active.flatMap(({ state }) => this.#workflow.states.get(state) ?? []));
    this.#ahead.set(key, ahead);
    return ahead;
  }

  mayReachClaimed(run: Run): boolean {
    const ahead = this.aheadOf(run);
    return this.#bearing.some((state) => ahead.has(state));
  }

  /** Whether a claimed tool may be reached after a state failure. If not, a failure only cuts a run short. */
  recovers(): boolean {
    const ahead = this.#from([...this.#workflow.states.values()].flatMap(({ onError }) => this.#activeWith(onError)));
    return this.#bearing.some((state) => ahead.has(state));
  }

  /** Whether two things can be due at once in or around these states, so that it matters how long a run is held up. */
  hasRaces(names: readonly string[]): boolean {
    return names.some((name) => this.#activeWith(name).some(({ parallel, after }) => parallel || after.length > 0));
  }

  #from(states: readonly State[]): Set<State> {
    return closure(states, (state) => routesOf(state).flatMap(({ target }) => this.#activeWith(target)));
  }

  /** All that may be active together with a state. */
  #activeWith(name: string | undefined): State[] {
    const state = name === undefined ? undefined : this.#workflow.states.get(name);
    if (!state) return [];
    const lineage = lineageOf(state);
    return [...lineage, ...descendants(lineage.findLast(({ parallel }) => parallel) ?? state)];
  }
}
