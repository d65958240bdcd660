import type { JsonObject } from "../../common/json.js";
import type { CallOptions, RunHost, Runs, RunView } from "../../runs/index.js";
import { type RelayedOffer, type Reply, textReply } from "../../states/index.js";
import type { RunChoice, RunChoiceOptions } from "../run-choice.js";
import { Announcer, type Notify } from "./announcer.js";

export interface RelayedClientOptions extends RunChoiceOptions {
  /** Whether the model names its run in each call, so that the connection has none of its own. */
  readonly takesRun: boolean;
  /** Tells a run what its owner's token says now. */
  identifyTo(host: RunHost): Promise<void> | undefined;
  /** Absent when the client can't be told anything between its requests. */
  readonly notify?: Notify;
}

export interface RelayedRequest extends CallOptions {
  readonly method: string;
  readonly params: JsonObject;
  readonly server?: string;
  /** The handle in the request's `_meta.pawl.run`. */
  readonly run?: string;
}

const UNKNOWN_RUN = textReply("refused", "unknown_run", "There is no such run.");
const RATE_LIMITED = textReply("refused", "rate_limited", "Too many runs were started in the past hour.");

/** One client's way to resources and prompts. It chooses the run that judges them, and follows that run. */
export class RelayedClient {
  readonly runs: Runs;
  readonly announcer: Announcer;
  readonly #choice: RunChoice;
  readonly #options: RelayedClientOptions;
  /** Where the model names runs, the one that it used last. A request for a resource has no place for a handle. */
  #lastUsed: { host: RunHost; unsubscribe: () => void } | undefined;

  constructor(runs: Runs, choice: RunChoice, options: RelayedClientOptions) {
    this.runs = runs;
    this.#choice = choice;
    this.#options = options;
    this.announcer = new Announcer(runs, () => this.#preview(), options.notify);
  }

  /** The model has called a tool in this run. */
  follow(host: RunHost): void {
    if (!this.#options.takesRun || !this.announcer.isActive || this.#lastUsed?.host === host) return;
    this.#lastUsed?.unsubscribe();
    this.#lastUsed = { host, unsubscribe: host.subscribe((view) => this.announcer.changed(view)) };
    this.announcer.changed(host.view);
  }

  /** What the client may have now. This starts the upstreams, but no run and no step. */
  async offer(run?: string): Promise<RelayedOffer> {
    if (this.announcer.isActive) this.#choice.watchPin();
    await this.runs.listUpstreams();
    const host = await this.#existingRun(run);
    if (host === "unknown") return { resources: [], prompts: new Map() };
    if (host) await this.#options.identifyTo(host);
    const view = (await host?.peek()) ?? this.#preview();
    if (run === undefined) this.announcer.listed(view);
    return view.relayed;
  }

  /** Puts a request to the gate. Like a call of a tool, it begins the connection's run. */
  async send({ method, params, server, run, ...options }: RelayedRequest): Promise<Reply> {
    const { takesRun, actor, goal, vars } = this.#options;
    // A run that began now would have no goal, and `pawl_start` could give it none.
    const mayBegin = !takesRun && (goal !== undefined || !this.runs.workflow.readsGoal);
    const { conversation } = this.#choice;
    const call = { tool: method, arguments: params, relayed: true, server, actor, conversation };
    let host = (await this.#existingRun(run)) ?? (mayBegin ? await this.#choice.own() : undefined);
    if (!host) {
      const sender = { ...call, identity: this.#choice.identity };
      const reply = await this.runs.readWithoutRun(sender, { ...options, goal, vars });
      if (reply) return reply;
      host = await this.#choice.mint(undefined);
    }
    if (host === "unknown" || host === "rate_limited") return host === "unknown" ? UNKNOWN_RUN : RATE_LIMITED;
    await this.#options.identifyTo(host);
    const identity = this.#choice.senderTo(host);
    // Only a model can be told to ask again.
    return (await host.call({ ...call, identity, patient: true }, { ...options, answerWithinMs: Infinity })).reply;
  }

  close(): void {
    this.#lastUsed?.unsubscribe();
    this.announcer.close();
  }

  #preview(): RunView {
    return this.runs.preview({ ...this.#options, identity: this.#choice.identity });
  }

  async #existingRun(run: string | undefined): Promise<RunHost | "unknown" | undefined> {
    if (!this.#options.takesRun) return this.#choice.existing();
    return run === undefined ? this.#lastUsed?.host : ((await this.#choice.byHandle(run)) ?? "unknown");
  }
}
