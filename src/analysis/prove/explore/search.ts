import { type Branch, branches, OutOfReach } from "../symbolic/facts.js";
import { type Circumstances, circumstancesKey, otherCircumstances, startingCircumstances } from "./circumstances.js";
import type { Move } from "./move.js";
import { movesFrom } from "./moves.js";
import { type Node, nodeAfter, type Step } from "./nodes.js";
import { play } from "./play.js";
import type { Space } from "./space.js";
import { TransitionCounts } from "./transition-counts.js";
import { Variables } from "./variables.js";

type Discovery =
  /** A run that may break the claim, by its last step. */
  | { readonly type: "suspect"; readonly step: Step }
  /** Some runs were not followed. */
  | { readonly type: "gap"; readonly reason: string }
  /** The search has reached its bounds, and ends. */
  | { readonly type: "exhausted"; readonly reason: string };

export interface Bounds {
  readonly situations: number;
  /** How many times the gate may be asked. Unlike time, this does not depend on the machine. */
  readonly steps: number;
  /** By `performance.now()`. */
  readonly deadline: number;
}

/** Follows every run, the most ordinary ones first. If it finds nothing, no run breaks the claim. */
export function search(space: Space, bounds: Bounds): Generator<Discovery> {
  return new Search(space, bounds).discoveries();
}

/** A move from a situation, or the beginning of a run. */
interface Expansion {
  readonly from: Node | undefined;
  readonly move: Move;
  /** The keys of the circumstances that it has been played in, or is to be. */
  readonly planned: Set<string>;
}

class Search {
  readonly #variables: Variables;
  readonly #transitionCounts = new TransitionCounts();
  readonly #costs = new Map<string | undefined, number>();
  readonly #byCost: Node[][] = [];
  readonly #gaps: string[] = [];
  /** That of the nodes being visited. */
  #cost = 0;
  #steps = 0;

  constructor(
    private readonly space: Space,
    private readonly bounds: Bounds,
  ) {
    this.#variables = new Variables(space);
  }

  *discoveries(): Generator<Discovery> {
    this.#expand(undefined, { type: "begin" });
    for (; this.#cost < this.#byCost.length || this.#gaps.length; this.#cost++) {
      for (const reason of this.#gaps.splice(0)) yield { type: "gap", reason };
      for (const node of this.#byCost[this.#cost]?.splice(0) ?? []) {
        if (!node.situation) yield { type: "suspect", step: node.step };
        else if (this.#costs.get(node.key) === node.cost)
          for (const move of movesFrom(this.space, node.situation)) this.#expand(node, move);

        const reason = this.#whyStop();
        if (reason === undefined) continue;
        yield { type: "exhausted", reason };
        return;
      }
    }
  }

  #whyStop(): string | undefined {
    const { steps, deadline, situations } = this.bounds;
    if (this.#steps > steps || performance.now() > deadline) return "The time ran out before every run was followed.";
    return this.#costs.size > situations ? `Runs can be in more than ${situations} different situations.` : undefined;
  }

  #expand(from: Node | undefined, move: Move): void {
    const expansion: Expansion = { from, move, planned: new Set() };
    for (const circumstances of startingCircumstances(this.space, move)) this.#plan(expansion, circumstances);
    this.#transitionCounts.actOnDue();
  }

  #plan(expansion: Expansion, circumstances: Circumstances): void {
    const key = circumstancesKey(circumstances);
    if (expansion.planned.has(key)) return;
    expansion.planned.add(key);
    this.#transitionCounts.onceReached(expansion.from?.key, circumstances.counters.transitions ?? 0, () => {
      try {
        this.#follow(expansion, circumstances);
      } catch (error) {
        if (!(error instanceof OutOfReach)) throw error;
        this.#gaps.push(error.message);
      }
    });
  }

  #follow(expansion: Expansion, circumstances: Circumstances): void {
    const { space } = this;
    const { from, move } = expansion;
    const before = from?.situation;
    const start = { terms: space.terms, known: before?.known ?? new Map(), depth: (from?.step.depth ?? 0) + 1 };
    const follow = (branch: Branch) => ({ branch, played: play(space, before, move, circumstances, branch) });
    for (const { branch, played } of branches(start, follow)) {
      this.#steps++;
      const reason = this.#whyStop();
      if (reason !== undefined) throw new OutOfReach(reason);
      for (const other of otherCircumstances(space, { before: before?.run, move }, circumstances, played))
        this.#plan(expansion, other);

      const node = nodeAfter(space, this.#variables, { from, move, circumstances, branch, cost: this.#cost }, played);
      const transitions = played.outcome.events.filter(({ type }) => type === "transition").length;
      if (node.key !== undefined) this.#transitionCounts.link(from?.key, node.key, transitions);
      this.#enqueue(node);
    }
  }

  #enqueue(node: Node): void {
    const { key, cost } = node;
    if (key !== undefined && cost >= (this.#costs.get(key) ?? Infinity)) return;
    if (key !== undefined) this.#costs.set(key, cost);
    const equals = this.#byCost[cost] ?? [];
    this.#byCost[cost] = equals;
    equals.push(node);
  }
}
