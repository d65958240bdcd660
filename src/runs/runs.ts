import { backoffMs } from "../common/backoff.js";
import type { Clock } from "../common/clock.js";
import { messageOf } from "../common/errors.js";
import { type Identity, LOCAL } from "../common/identity.js";
import type { Json } from "../common/json.js";
import type { StoredRun } from "../ledger/index.js";
import {
  begin,
  type Code,
  createGate,
  mayStart,
  nameOf,
  type Reply,
  type RuleRef,
  ruleId,
  shorten,
  textReply,
} from "../states/index.js";
import type { Resources } from "../tools/index.js";
import type { Catalog, Workflow } from "../workflow/index.js";
import { mayNeedServer } from "../workflow/index.js";
import type { Context, RunsOptions } from "./context.js";
import type { Call } from "./messages.js";
import { RecentRuns } from "./recent-runs.js";
import { RunActor } from "./run-actor.js";
import { recentStarts, type StartRequest, startRun } from "./start.js";
import { RunView } from "./view.js";
import { readWithoutRun, type WithoutRunOptions } from "./without-run.js";

const DUE_RUNS_AT_ONCE = 500;
const LONGEST_TOOL_NAME = 2000;
const WAKE_BACKOFF = { firstMs: 250, longestMs: 60_000 };

type Stuck = { readonly failures: number; readonly retryAt: number };

/** What a front end may use of a run's actor. */
export type RunHost = Omit<RunActor, "ask" | "tell" | "isIdle" | "checkedRun" | "noticeCommit" | "close" | "stop">;

/** A claim on a live run. While there is one, the run's timers fire and other processes' changes reach it. */
export interface RunHandle {
  readonly host: RunHost;
  /** Whether the run was started for this handle. */
  readonly isNew: boolean;
  release(): void;
}

/**
 * The runs of one workflow: the one way in for clients, scripts and operators. Only the runs in use have an actor.
 *
 * @example
 * const handle = await runs.open(id);
 * const { reply } = await handle.host.call({ tool: "refund", arguments: {}, actor: "script" });
 * handle.release();
 */
export class Runs {
  readonly workflow: Workflow;
  readonly clock: Clock;
  readonly #context: Context & { catalog: Catalog | undefined; isClosing: boolean };
  readonly #live = new Map<string, { actor: RunActor; handles: number; toKeep: StoredRun | undefined }>();
  readonly #recent: RecentRuns;
  /** Due runs that could not be settled, such as those that don't fit an edit. They must hold up no other. */
  #stuck = new Map<string, Stuck>();
  #stopWatching: (() => void) | undefined;

  constructor(options: RunsOptions) {
    const { toolbox } = options;
    const context = {
      ...options,
      catalog: undefined as Catalog | undefined,
      isClosing: false,
      async listUpstreams(tool?: string) {
        if (!toolbox) return;
        context.catalog = await toolbox.catalog(
          tool === undefined ? undefined : (server, catalog) => mayNeedServer(options.workflow, tool, server, catalog),
        );
      },
    };
    toolbox?.onCatalogChange((catalog) => {
      context.catalog = catalog;
    });
    this.#context = context;
    this.#recent = new RecentRuns(options.clock);
    this.workflow = options.workflow;
    this.clock = options.clock;
  }

  listUpstreams(): Promise<void> {
    return this.#context.listUpstreams();
  }

  onUpstreamsChange(listener: () => void): () => void {
    return this.#context.toolbox?.onCatalogChange(listener) ?? (() => {});
  }

  resourcesOf(server: string): Resources | undefined {
    return this.#context.toolbox?.resourcesOf(server);
  }

  readWithoutRun(call: Call, options: WithoutRunOptions): Promise<Reply | undefined> {
    return readWithoutRun(this.#context, call, options);
  }

  /** Tells of every commit to the ledger, by any process. */
  onCommit(listener: () => void): () => void {
    return this.#context.ledger.watch(listener);
  }

  /** How a run would begin. Nothing is recorded, and no step starts. */
  preview({ identity, goal, vars }: Pick<StartRequest, "identity" | "goal" | "vars">): RunView {
    const { run } = begin(createGate(this.workflow), {
      id: "",
      now: this.#context.clock.now(),
      actor: "",
      identity,
      goal,
      vars,
    });
    return new RunView(this.#context, run, 0);
  }

  async mayStart(owner: string): Promise<boolean> {
    return mayStart(createGate(this.workflow), (await recentStarts(this.#context, owner))?.count ?? 0);
  }

  /** Starts a run. When another process has just started one of the same name, that is the run. */
  async start(request: StartRequest): Promise<RunHandle | "rate_limited"> {
    for (;;) {
      const started = await startRun(this.#context, request);
      if (started === "rate_limited") return started;
      const id = started === "conflict" ? request.name && (await this.newestNamed(request.name)) : started.id;
      const handle = id && id !== request.replaces && (await this.#open(id, { isNew: started !== "conflict" }));
      if (handle) return handle;
    }
  }

  async newestNamed(name: string): Promise<string | undefined> {
    const [newest] = await this.#context.ledger.listRuns({ workflow: this.workflow.name, name, limit: 1 });
    return newest?.id;
  }

  /**
   * Undefined unless this workflow has a run with exactly this id. `keep` is for a caller that opens the run for each
   * request: it then stays in memory a short while, and is loaded again only if it has changed.
   */
  open(id: string, { keep = false } = {}): Promise<RunHandle | undefined> {
    return this.#open(id, { keep });
  }

  /** Records the refusal of a call that reached no run. */
  async refuse(
    call: { tool: string; arguments: Json; actor: string; identity?: Identity },
    { code, message, rule }: { code: Code; message: string; rule: RuleRef },
  ): Promise<Reply> {
    const { ledger, redactor, clock } = this.#context;
    const tool = shorten(redactor.maskText(call.tool), LONGEST_TOOL_NAME);
    const data = {
      workflow: this.workflow.name,
      origin: "caller",
      tool,
      arguments: call.arguments,
      outcome: "refused",
      code,
      message,
      rule: ruleId(rule),
      caller: nameOf(call.identity ?? LOCAL),
    };
    await ledger.recordWithoutRun([{ type: "call", time: clock.now(), actor: call.actor, data }], redactor);
    return textReply("refused", code, message);
  }

  /** Settles the runs that have something due, or whose process may have died, be they in use here or not. */
  async wakeDue(): Promise<void> {
    const { ledger, clock } = this.#context;
    const now = clock.now();
    const due = await ledger.dueRuns({ now, workflow: this.workflow.name, limit: DUE_RUNS_AT_ONCE + this.#stuck.size });
    const stuck = new Map<string, Stuck>();
    for (const { id } of due) {
      const earlier = this.#stuck.get(id);
      if (earlier && earlier.retryAt > now) stuck.set(id, earlier);
      else if (!(await this.#wake(id))) {
        const failures = (earlier?.failures ?? 0) + 1;
        stuck.set(id, { failures, retryAt: now + backoffMs(WAKE_BACKOFF, failures) });
      }
    }
    this.#stuck = stuck;
  }

  /** Finishes and records the writes that were sent, then ends the upstreams. The ledger stays open. */
  async close(): Promise<void> {
    this.#context.isClosing = true;
    await Promise.all([...this.#live.values()].map(({ actor }) => actor.close()));
    this.#recent.close();
    this.#stopWatching?.();
    await this.#context.toolbox?.close();
  }

  async #wake(id: string): Promise<boolean> {
    try {
      const handle = await this.open(id);
      return (await handle?.host.wake().finally(handle.release)) ?? true;
    } catch (error) {
      this.#context.logger.warn({ run: id, cause: messageOf(error) }, "A run that is due could not be read");
      return false;
    }
  }

  async #open(id: string, { isNew = false, keep = false }): Promise<RunHandle | undefined> {
    const loaded = this.#live.has(id) ? undefined : await this.#load(id);
    if (loaded && !this.#live.has(id)) {
      const isChecked = isNew || loaded.isChecked;
      const actor = new RunActor(this.#context, loaded.run, { isChecked, onIdle: () => this.#evictIfUnused(id) });
      this.#live.set(id, { actor, handles: 0, toKeep: keep ? loaded.run : undefined });
      this.#watch();
    }
    const entry = this.#live.get(id);
    if (!entry) return undefined;

    entry.handles++;
    let isReleased = false;
    const release = () => {
      if (!isReleased) entry.handles--;
      isReleased = true;
      this.#evictIfUnused(id);
    };
    return { host: entry.actor, isNew, release };
  }

  async #load(id: string): Promise<{ run: StoredRun; isChecked: boolean } | undefined> {
    const { ledger } = this.#context;
    const recent = this.#recent.take(id);
    const head = recent && (await ledger.head(id));
    if (recent && head?.revision === recent.revision) return { run: { ...recent, ...head }, isChecked: true };
    const stored = await ledger.loadRun(id);
    return stored?.workflow === this.workflow.name ? { run: stored, isChecked: false } : undefined;
  }

  #evictIfUnused(id: string): void {
    const entry = this.#live.get(id);
    if (!entry || entry.handles > 0 || !entry.actor.isIdle) return;
    entry.actor.stop();
    this.#live.delete(id);
    const { toKeep, actor } = entry;
    const checked = toKeep && !this.#context.isClosing && actor.checkedRun;
    if (checked) this.#recent.keep({ ...toKeep, ...checked.head, body: checked.run });
  }

  #watch(): void {
    if (this.#context.isClosing) return;
    this.#stopWatching ??= this.#context.ledger.watch(({ runId, own }) => {
      if (runId !== undefined) this.#live.get(runId)?.actor.noticeCommit({ own });
      else if (!own) for (const { actor } of this.#live.values()) actor.noticeCommit({ own });
    });
  }
}
