import { setImmediate as yieldToOthers } from "node:timers/promises";
import pLimit from "p-limit";
import type { StoredRun } from "../../ledger/index.js";
import { runOf } from "../../runs/index.js";
import { leavesOf } from "../../states/index.js";
import { ROOT } from "../../workflow/index.js";
import { orUndefined, type RunRegistry } from "../run-registry.js";
import { currentRuns } from "../run-views.js";

/** All that an overview counts of one run. */
export interface IndexedRun {
  readonly id: string;
  readonly name: string | null;
  readonly createdAt: number;
  /** Its innermost states, in the version of the workflow that it last ran under. */
  readonly states: readonly string[];
  readonly hasEnded: boolean;
  readonly ownerId: string;
  readonly ownerName: string | null;
}

/**
 * Where each run of one workflow is. That is stored only within the run, so this reads them all once, and from then on
 * only those that have had an event.
 */
export class RunIndex {
  readonly #registry: RunRegistry;
  readonly #workflow: string;
  readonly #oneAtATime = pLimit(1);
  #runs = new Map<string, IndexedRun>();
  /** Every event up to here is accounted for. Undefined before the first reading. */
  #position: number | undefined;

  constructor(registry: RunRegistry, workflow: string) {
    this.#registry = registry;
    this.#workflow = workflow;
  }

  /** Oldest first. */
  current(): Promise<IndexedRun[]> {
    return this.#oneAtATime(async () => {
      const position = await this.#registry.ledger.lastPosition();
      const isCaughtUp = this.#position !== undefined && (await this.#catchUp(this.#position, position));
      if (!isCaughtUp) await this.#readAll();
      this.#position = position;
      return [...this.#runs.values()].sort((a, b) => a.createdAt - b.createdAt);
    });
  }

  /** Resolves to false if runs have been pruned, which leaves no event to tell which. */
  async #catchUp(after: number, until: number): Promise<boolean> {
    const { ledger } = this.#registry;
    for (const id of await ledger.changedRuns(this.#workflow, after, until)) {
      const [stored] = await ledger.listRuns({ idPrefix: id, limit: 1 });
      if (stored) this.#runs.set(id, await this.#summarise(stored));
      await yieldToOthers();
    }
    const counts = (await ledger.countRuns()).filter(({ workflow }) => workflow === this.#workflow);
    return counts.reduce((sum, { count }) => sum + count, 0) >= this.#runs.size;
  }

  async #readAll(): Promise<void> {
    const runs: IndexedRun[] = [];
    for await (const stored of currentRuns(this.#registry, { workflow: this.#workflow })) {
      runs.push(await this.#summarise(stored));
    }
    this.#runs = new Map(runs.reverse().map((run) => [run.id, run]));
  }

  async #summarise(stored: StoredRun): Promise<IndexedRun> {
    const run = runOf(stored);
    const workflow = await orUndefined(this.#registry.workflow(stored.workflowDigest));
    const states = workflow ? leavesOf(workflow, run) : run.active.map(({ state }) => state);
    return {
      id: stored.id,
      name: stored.name ?? null,
      createdAt: stored.createdAt,
      states: states.filter((state) => state !== ROOT),
      hasEnded: stored.finished,
      ownerId: run.owner?.id ?? stored.owner,
      ownerName: run.owner?.name ?? null,
    };
  }
}
