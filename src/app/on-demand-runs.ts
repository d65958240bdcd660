import type { Ledger } from "../ledger/index.js";
import type { Runs } from "../runs/index.js";
import { loadWorkflow } from "../workflow/index.js";

/** Opens a workflow with its tools for the length of one operator's request, such as an undo. */
export class OnDemandRuns {
  readonly #ledger: Ledger;
  readonly #opened = new Set<Runs>();

  constructor(ledger: Ledger) {
    this.#ledger = ledger;
  }

  async open(path: string): Promise<{ runs: Runs; release(): Promise<void> }> {
    // Few requests need tools, so the others do not load them.
    const { openApp } = await import("./open-app.js");
    const { runs } = await openApp({ workflow: await loadWorkflow(path), ledger: this.#ledger });
    this.#opened.add(runs);
    return { runs, release: () => runs.close().finally(() => this.#opened.delete(runs)) };
  }

  async close(): Promise<void> {
    await Promise.all([...this.#opened].map((runs) => runs.close()));
  }
}
