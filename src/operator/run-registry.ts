import { setImmediate as yieldToOthers } from "node:timers/promises";
import { type Clock, systemClock } from "../common/clock.js";
import { PawlError } from "../common/errors.js";
import type { JsonObject } from "../common/json.js";
import type { Ledger, StoredRun } from "../ledger/index.js";
import { createLogger, createRedactor, type Redactor } from "../redact/index.js";
import { type RunHost, Runs, runOf } from "../runs/index.js";
import { advance, createGate, type Input, leavesOf, nextDeadline } from "../states/index.js";
import { restoreWorkflow, type Workflow } from "../workflow/index.js";
import { findRun } from "./find-run.js";
import { Milestones } from "./milestones.js";
import type { OperatorOptions } from "./options.js";

/** Runs that wait for tools are due for good, and come first, so any lower limit could hide a timer. */
const ALL = 2 ** 31 - 1;

/** Reaches any run of a ledger under the version of its workflow that it recorded, and so starts no upstream. */
export class RunRegistry {
  readonly ledger: Ledger;
  readonly clock: Clock;
  readonly milestones: Milestones;
  readonly #withTools: OperatorOptions["withTools"];
  readonly #workflows = new Map<string, Workflow>();
  readonly #runs = new Map<string, Runs>();

  constructor({ ledger, clock = systemClock, withTools }: OperatorOptions) {
    this.ledger = ledger;
    this.clock = clock;
    this.milestones = new Milestones(ledger, async (digest) => {
      const workflow = await this.workflow(digest);
      return { verbatim: workflow.vars, masked: this.maskedStartingVars(workflow) };
    });
    this.#withTools = withTools;
  }

  async workflow(digest: string): Promise<Workflow> {
    const known = this.#workflows.get(digest);
    if (known) return known;
    const version = await this.ledger.loadWorkflow(digest);
    if (!version) {
      throw new PawlError("ledger_unavailable", `The ledger has lost the version ${digest} of a workflow.`, {
        hint: "Start a run of the same file, which stores it again.",
      });
    }
    const workflow = restoreWorkflow(version.definition);
    this.#workflows.set(digest, workflow);
    return workflow;
  }

  /** A restored workflow has no credentials. The ledger remembers those that a run's state has held. */
  redactor(workflow?: Workflow): Redactor {
    return createRedactor({
      ...workflow?.redact,
      credentials: workflow?.credentials,
      fingerprint: this.ledger.fingerprint,
    });
  }

  maskedStartingVars(workflow: Workflow): JsonObject {
    return this.redactor(workflow).mask(workflow.vars) as JsonObject;
  }

  /** The run with its masked body, after what was due has been settled. */
  async current(reference: string): Promise<StoredRun> {
    const stored = await findRun(this.ledger, reference);
    return (await this.#settle(stored)) ? findRun(this.ledger, stored.id) : stored;
  }

  async settleAll(): Promise<void> {
    const due = await this.ledger.dueRuns({ now: this.clock.now(), limit: ALL });
    for (const { id } of due) {
      await orUndefined(findRun(this.ledger, id).then((stored) => this.#settle(stored)));
      await yieldToOthers();
    }
  }

  /** What the gate would make of an input now. Nothing is recorded or sent, and what it returns is not masked. */
  async dryRun(stored: StoredRun, input: Input) {
    const run = runOf((await this.ledger.loadRun(stored.id)) ?? stored);
    const workflow = await this.workflow(run.digest);
    const after = advance({ gate: createGate(workflow), run, now: this.clock.now() }, input);
    return { events: after.events, state: leavesOf(workflow, after.run) };
  }

  /** Nothing is sent: due steps stay due for whichever process serves the run. */
  async withHost<Result>(stored: StoredRun, work: (host: RunHost) => Promise<Result>): Promise<Result> {
    return useHost(await this.#passiveRuns(stored), stored, work);
  }

  /** Like `withHost`, under another version of the workflow than the run has recorded. */
  async withHostUnder<Result>(workflow: Workflow, stored: StoredRun, work: (host: RunHost) => Promise<Result>) {
    const runs = this.#runsWithoutTools({ workflow });
    try {
      return await useHost(runs, stored, work);
    } finally {
      await runs.close();
    }
  }

  async withToolsOf<Result>(stored: StoredRun, work: (host: RunHost) => Promise<Result>): Promise<Result> {
    // A listing is not checked against the run's signed head, so a path planted in the database would pass there.
    const path = (await this.ledger.loadRun(stored.id))?.workflowPath;
    if (path === undefined || !this.#withTools) {
      const message = `This needs the tools of ${stored.workflow}, and there is no file to load them from.`;
      throw new PawlError("refused", message, {
        hint: "Do it by hand. A rollback then takes --force.",
        formHint: "Do it by hand. A rollback can then leave the writes done.",
      });
    }
    const opened = await this.#withTools(path);
    try {
      if (opened.runs.workflow.name === stored.workflow) return await useHost(opened.runs, stored, work);
      throw new PawlError("workflow_mismatch", `${path} no longer holds the workflow ${stored.workflow}.`, {
        hint: "Restore the file.",
      });
    } finally {
      await opened.release();
    }
  }

  async close(): Promise<void> {
    await Promise.all([...this.#runs.values()].map((runs) => runs.close()));
  }

  /** Says whether it tried. Without the key, or on a read-only ledger, the run is left as it was last recorded. */
  async #settle(stored: StoredRun): Promise<boolean> {
    const workflow = await orUndefined(this.workflow(stored.workflowDigest));
    const deadline = workflow && nextDeadline(workflow, runOf(stored));
    if (!stored.lease && (deadline ?? Infinity) > this.clock.now()) return false;
    await orUndefined(this.withHost(stored, (host) => host.wake()));
    return true;
  }

  async #passiveRuns({ workflowDigest, workflowPath }: StoredRun): Promise<Runs> {
    const workflow = await this.workflow(workflowDigest);
    const key = `${workflowDigest} ${workflowPath}`;
    let runs = this.#runs.get(key);
    if (!runs) {
      runs = this.#runsWithoutTools({ workflow, workflowPath, isRestored: true });
      this.#runs.set(key, runs);
    }
    return runs;
  }

  #runsWithoutTools(version: { workflow: Workflow; workflowPath?: string; isRestored?: boolean }): Runs {
    const redactor = this.redactor(version.workflow);
    // Its warnings would be about what `#settle` expects to fail.
    const logger = createLogger(redactor, { level: "error" });
    return new Runs({ ...version, ledger: this.ledger, clock: this.clock, redactor, logger });
  }
}

async function useHost<Result>(runs: Runs, { id }: StoredRun, work: (host: RunHost) => Promise<Result>) {
  const handle = await runs.open(id);
  if (!handle) throw new PawlError("unknown_run", `The run ${id} is no longer in the ledger.`);
  try {
    return await work(handle.host);
  } finally {
    handle.release();
  }
}

/** For what a reader can do without, such as all that is sealed when the key is not at hand. */
export async function orUndefined<Value>(attempt: Promise<Value>): Promise<Value | undefined> {
  try {
    return await attempt;
  } catch (error) {
    if (error instanceof PawlError) return undefined;
    throw error;
  }
}
