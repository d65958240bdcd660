import type { RecordedRun } from "../../analysis/replay/index.js";
import type { JsonObject } from "../../common/json.js";
import type { Ledger } from "../../ledger/index.js";
import { findRun } from "../../operator/find-run.js";
import { pastEventOf } from "../../runs/records.js";

const PAGE_SIZE = 500;

/** Reads runs whole from the ledger, one at a time. */
export class RunReader {
  readonly #ledger: Ledger;
  readonly #definitions = new Map<string, JsonObject | undefined>();

  constructor(ledger: Ledger) {
    this.#ledger = ledger;
  }

  async named(reference: string): Promise<RecordedRun> {
    return this.#read(await findRun(this.#ledger, reference));
  }

  /** The runs of a workflow that have an event from `since` on, oldest first. */
  async *activeSince(workflow: string, since: number, except: readonly string[]): AsyncGenerator<RecordedRun> {
    for (let after = 0; ; ) {
      const page = await this.#ledger.activeRuns({ workflow, since, after, limit: PAGE_SIZE });
      if (!page.length) return;
      for (const head of page) {
        after = head.number;
        if (except.includes(head.id)) continue;
        const run = await this.#read(head);
        // It has none if it was pruned in the meantime.
        if (run.events.length) yield run;
      }
    }
  }

  async #read({ id, step }: { id: string; step: number }): Promise<RecordedRun> {
    const events = (await this.#ledger.eventsAfter(id, 0, { limit: step })).map(pastEventOf);
    const digests = events.flatMap(({ type, data }) => {
      if (type === "run_started") return data.digest;
      return type === "workflow_changed" ? data.to : [];
    });
    const definitions: JsonObject[] = [];
    for (const digest of new Set(digests)) {
      if (!this.#definitions.has(digest))
        this.#definitions.set(digest, (await this.#ledger.loadWorkflow(digest))?.definition);
      const definition = this.#definitions.get(digest);
      if (definition) definitions.push(definition);
    }
    return { id, events, formerVars: definitions[0]?.vars, definitions };
  }
}
