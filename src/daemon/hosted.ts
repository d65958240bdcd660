import { setTimeout as delay } from "node:timers/promises";
import { type App, openApp } from "../app/open-app.js";
import { messageOf, PawlError } from "../common/errors.js";
import type { Ledger } from "../ledger/index.js";
import { ELICITATION_MODES } from "../runs/index.js";
import { type EndpointOptions, McpEndpoint } from "../server/http/index.js";
import type { CallObserver } from "../server/index.js";
import { loadWorkflow, type Workflow } from "../workflow/index.js";
import { lockPathOf } from "../workflow/lock/index.js";
import { EditWatch } from "./edit-watch.js";
import type { Metrics } from "./metrics.js";
import { repeat } from "./repeat.js";
import { observeCalls } from "./telemetry.js";

const POLL_MS = 250;
/** How long the calls under way may take before a reload or a stop calls them off. Writes are finished regardless. */
const GRACE_MS = 3000;

interface HostingOptions extends Omit<EndpointOptions, "observe"> {
  readonly ledger: Ledger;
  readonly metrics: Metrics;
}

export interface WorkflowFile {
  readonly workflow: Workflow;
  readonly watch: EditWatch;
}

export async function readWorkflowFile(path: string): Promise<WorkflowFile> {
  // The watch begins first, so that no edit falls between the two.
  return { watch: new EditWatch(path, lockPathOf(path)), workflow: await loadWorkflow(path) };
}

/** One workflow in the daemon: its endpoint, its timers, and the version of its file that is being served. */
export class HostedWorkflow {
  readonly name: string;
  readonly path: string;
  readonly endpoint: McpEndpoint;
  /** Why the file's latest edit is not being served. */
  fault: string | undefined;
  readonly #ledger: Ledger;
  readonly #file: EditWatch;
  readonly #stopping = new AbortController();
  readonly #calls = new Set<Promise<unknown>>();
  readonly #retiring = new Set<Promise<void>>();
  #module: EditWatch | undefined;
  #app: App;
  #reloading: Promise<void> | undefined;

  constructor(app: App, file: EditWatch, options: HostingOptions) {
    this.name = app.runs.workflow.name;
    this.path = app.runs.workflow.path ?? file.path;
    this.#app = app;
    this.#ledger = options.ledger;
    this.#file = file;
    this.#watchModule(app.runs.workflow);
    const measure = observeCalls(this.name, options.metrics, (text) => this.#app.redactor.maskText(text));
    const observe: CallObserver = (call, proceed) => track(this.#calls, measure(call, proceed));
    this.endpoint = new McpEndpoint(app, { ...options, observe });
  }

  get app(): App {
    return this.#app;
  }

  get sessionCount(): number {
    return this.endpoint.sessionCount;
  }

  /** From now on timers fire, unfinished runs go on and edits are taken up. */
  begin(): void {
    this.#compareWithLock();
    const every = (failure: string) => ({
      pauseMs: POLL_MS,
      signal: this.#stopping.signal,
      onFailure: (cause: string) => this.#app.logger.error({ workflow: this.name, cause }, failure),
    });
    void repeat(() => this.#app.runs.wakeDue(), every("The runs that are due could not be found"));
    this.#reloading = repeat(() => this.#reloadIfEdited(), every("The edit is not served, and the old version is"));
  }

  async close(): Promise<void> {
    this.#stopping.abort();
    await this.#reloading;
    await Promise.all([this.#retire(this.#app), ...this.#retiring]);
    await this.endpoint.close();
  }

  async #reloadIfEdited(): Promise<void> {
    if (![this.#file.wasEdited(), this.#module?.wasEdited()].includes(true)) return;
    try {
      const old = this.#app;
      this.#app = await this.#openEdited();
      this.fault = undefined;
      this.#compareWithLock();
      this.endpoint.switchTo(this.#app);
      void track(this.#retiring, this.#retire(old));
      this.#app.logger.info({ workflow: this.name }, "The workflow was reloaded");
    } catch (error) {
      this.fault = this.#app.redactor.maskText(messageOf(error));
      throw error;
    }
  }

  async #openEdited(): Promise<App> {
    const workflow = await loadWorkflow(this.#file.path);
    if (workflow.name !== this.name) {
      const message = `The workflow ${this.name} was renamed to ${workflow.name}. Restart the daemon to serve it.`;
      throw new PawlError("invalid_workflow", message);
    }
    this.#watchModule(workflow);
    return openHosted(workflow, this.#ledger);
  }

  /** Starts the servers before any client has asked, so that the daemon's status can tell what is withheld. */
  #compareWithLock(): void {
    if (this.#app.runs.workflow.lock) void this.#app.listServers();
  }

  #watchModule({ module }: Workflow): void {
    this.#module = module === undefined ? undefined : new EditWatch(module);
  }

  async #retire({ runs }: App): Promise<void> {
    await Promise.race([Promise.allSettled([...this.#calls]), delay(GRACE_MS, undefined, { ref: false })]);
    await runs.close();
  }
}

function track<Result>(underWay: Set<Promise<unknown>>, work: Promise<Result>): Promise<Result> {
  const forget = () => underWay.delete(work);
  underWay.add(work);
  work.then(forget, forget);
  return work;
}

/** Servers are shared by clients that are yet to come, so they may ask anything. What a client can't show is declined. */
export function openHosted(workflow: Workflow, ledger: Ledger): Promise<App> {
  return openApp({ workflow, ledger, elicitationModes: ELICITATION_MODES });
}
