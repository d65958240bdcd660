import { PawlError } from "../common/errors.js";
import { type Identity, LOCAL } from "../common/identity.js";
import { InOrder } from "../common/in-order.js";
import type { JsonObject } from "../common/json.js";
import { conversationOf, type RunHandle, type RunHost, type Runs, type RunView } from "../runs/index.js";
import { ownerOf } from "../states/index.js";

/** In the `fixed` view one process serves many chats. This many of their runs stay live, so that their timers fire. */
const MOST_LIVE_RUNS = 100;

/** All clients on stdio count as one caller, or starting the server anew would clear a limit. */
export const LOCAL_OWNER = LOCAL.id;

export interface RunChoiceOptions {
  /** Who the caller is to `limits.starts_per_hour`, and whose runs it may name. */
  readonly owner: string;
  /** What the token of their latest request says of them. Without it, they are the local user. */
  readonly identify?: () => Identity;
  /** Who the caller is in the ledger. */
  readonly actor: string;
  /** What marks stick to, beside the run. Default: the caller, for requests that share no connection. */
  readonly conversation?: string;
  /** Pins the connection to the newest run of this name. */
  readonly runName?: string;
  /** Whether `runName` is the id of a chat, whose next run only a prompt starts. */
  readonly isChat?: boolean;
  /** Whether the connection lasts for one request, so that its run is likely to be opened again soon. */
  readonly isPerRequest?: boolean;
  readonly goal?: string;
  readonly vars?: JsonObject;
  /** The id of the run that the client had before its workflow was reloaded. */
  readonly inherits?: Promise<string | undefined>;
}

/** Which run a connection's calls go to. */
export class RunChoice {
  readonly conversation: string;
  readonly #runs: Runs;
  readonly #options: RunChoiceOptions;
  readonly #onChange: (view: RunView) => void;
  /** Least lately used first. */
  readonly #handles = new Map<string, RunHandle>();
  /** Calls that arrive together must find one run, and keep their order. */
  readonly #inOrder = new InOrder();
  #current: { host: RunHost; unsubscribe: () => void } | undefined;
  #stopWatchingPin: (() => void) | undefined;

  constructor(runs: Runs, options: RunChoiceOptions, onChange: (view: RunView) => void) {
    this.conversation = options.conversation ?? conversationOf("caller", options.owner);
    this.#runs = runs;
    this.#options = options;
    this.#onChange = onChange;
  }

  get identity(): Identity {
    return this.#options.identify?.() ?? LOCAL;
  }

  get isPinned(): boolean {
    return this.#options.runName !== undefined;
  }

  /** Who sends a call to this run. Undefined when that is its owner. */
  senderTo({ view }: RunHost): Identity | undefined {
    const { identity } = this;
    return identity.id === ownerOf(view.run).id ? undefined : identity;
  }

  /** The connection's own run, if it has begun. */
  existing(): Promise<RunHost | undefined> {
    return this.#inOrder.run(() => this.#existing());
  }

  /** From now on, takes up a run of the pinned name as soon as someone else starts one. */
  watchPin(): void {
    if (!this.isPinned) return;
    let isQueued = false;
    this.#stopWatchingPin ??= this.#runs.onCommit(() => {
      if (isQueued || (this.#current && !this.#current.host.view.run.ended)) return;
      isQueued = true;
      const look = async () => {
        isQueued = false;
        if (this.#stopWatchingPin) await this.#existing();
        if (!this.#stopWatchingPin) this.#letGo();
      };
      // The client's next request meets the same fault, and is told of it.
      this.#inOrder.run(look).catch(() => {});
    });
  }

  /** The connection's own run, begun if need be. */
  own(): Promise<RunHost | "rate_limited"> {
    return this.#inOrder.run(async () => (await this.#existing()) ?? this.#startOwn(undefined));
  }

  /** Makes a new run the connection's own. When that is not on offer, resolves to the run that it has. */
  startOwn(goal: string | undefined): Promise<{ host: RunHost; isNew: boolean } | "rate_limited"> {
    return this.#inOrder.run(async () => {
      const { owner, actor } = this.#options;
      const old = await this.#existing();
      const view = old && (await old.peek());
      if (old && view && !this.mayFollow(view)) return { host: old, isNew: false };
      if (!(await this.#runs.mayStart(owner))) return "rate_limited";
      if (old && !old.view.run.ended)
        await old.operate(view?.run.ended ? { type: "tick" } : { type: "restart", actor });
      const host = await this.#startOwn(goal);
      return host === "rate_limited" ? host : { host, isNew: true };
    });
  }

  /** Whether a new run may take this one's place. A pin is there to stop a model from starting afresh. */
  mayFollow(view: RunView): boolean {
    if (this.#options.isChat) return false;
    return view.run.ended !== undefined || (!this.isPinned && view.mayRestart);
  }

  /** Starts a run that is known by its handle alone. */
  async mint(goal: string | undefined): Promise<RunHost | "rate_limited"> {
    const handle = await this.#start(goal);
    return handle === "rate_limited" ? handle : this.#keep(handle);
  }

  /** Another caller's run looks like no run at all. */
  async byHandle(id: string): Promise<RunHost | undefined> {
    const handle = await this.#open(id);
    if (handle?.host.owner === this.#options.owner) return this.#keep(handle);
    handle?.release();
    return undefined;
  }

  /** The id of the connection's own run, once the calls that have come so far have found theirs. */
  ownId(): Promise<string | undefined> {
    return this.#inOrder.run(() => this.#current?.host.id ?? this.#options.inherits);
  }

  leave(client: object): void {
    for (const { host } of this.#handles.values()) host.leave(client);
  }

  release(): void {
    this.#stopWatchingPin?.();
    this.#stopWatchingPin = undefined;
    this.#letGo();
  }

  #letGo(): void {
    this.#current?.unsubscribe();
    this.#current = undefined;
    for (const handle of this.#handles.values()) handle.release();
    this.#handles.clear();
  }

  async #existing(): Promise<RunHost | undefined> {
    const { runName, goal } = this.#options;
    const host = this.#current?.host ?? (runName === undefined ? await this.#inherited() : undefined);
    if (runName === undefined || (host && !host.view.run.ended)) return host;

    const id = await this.#runs.newestNamed(runName);
    const handle = id === undefined || id === host?.id ? undefined : await this.#open(id);
    if (!handle) return host;
    const { run } = handle.host.view;
    if (!host && goal !== undefined && goal !== run.goal && !run.ended) {
      handle.release();
      throw new PawlError("invalid_input", `The run ${runName} has another goal, and a goal never changes.`, {
        hint: "Leave out --goal to go on with that run, or choose another name.",
      });
    }
    return this.#makeOwn(handle);
  }

  async #inherited(): Promise<RunHost | undefined> {
    const id = await this.#options.inherits;
    const handle = id === undefined ? undefined : await this.#open(id);
    return handle && this.#makeOwn(handle);
  }

  #open(id: string): Promise<RunHandle | undefined> {
    return this.#runs.open(id, { keep: this.#options.isPerRequest });
  }

  async #startOwn(goal: string | undefined): Promise<RunHost | "rate_limited"> {
    const handle = await this.#start(goal);
    return handle === "rate_limited" ? handle : this.#makeOwn(handle);
  }

  /** The goal that a person gave on the command line outranks the model's. */
  #start(goal: string | undefined): Promise<RunHandle | "rate_limited"> {
    const { owner, actor, vars, runName: name } = this.#options;
    const replaces = name === undefined ? undefined : this.#current?.host.id;
    return this.#runs.start({
      conversation: this.conversation,
      owner,
      actor,
      identity: this.identity,
      vars,
      name,
      replaces,
      goal: this.#options.goal ?? goal,
    });
  }

  #makeOwn(handle: RunHandle): RunHost {
    const { host } = handle;
    this.#letGo();
    this.#current = { host: this.#keep(handle), unsubscribe: host.subscribe(this.#onChange) };
    this.#onChange(host.view);
    return host;
  }

  #keep(handle: RunHandle): RunHost {
    const { id } = handle.host;
    this.#forget(id);
    this.#handles.set(id, handle);
    const [oldest = id] = this.#handles.keys();
    if (this.#handles.size > MOST_LIVE_RUNS) this.#forget(oldest);
    return handle.host;
  }

  #forget(id: string): void {
    this.#handles.get(id)?.release();
    this.#handles.delete(id);
  }
}
