import type { JsonObject } from "../../common/json.js";
import { createGate } from "../../states/index.js";
import { type Catalog, unsetVariables, type Workflow } from "../../workflow/index.js";
import { assumeCatalog } from "../assumed-catalog.js";
import { MemorySpending } from "../spending.js";
import type { Episode } from "./episode.js";
import { Names } from "./names.js";
import { EpisodeReplay } from "./replay-episode.js";
import { type MaskTest, type Roles, rolesIn, UNRECORDED, Unknowns } from "./unknowns.js";
import { at } from "./values.js";
import type { Verdicts } from "./verdicts.js";

/** Bounds the catalog when a file is full of made-up names. */
const MOST_NAMES_KEPT = 1000;

/**
 * Says what a workflow would have refused in recorded episodes. They all spend from the same quotas.
 *
 * @example new Replayer(workflow, containsMask).replay(episode).refused
 */
export class Replayer {
  readonly workflow: Workflow;
  readonly isMasked: MaskTest;
  readonly #roles: Roles;
  /** A `${VAR}` that was not set is no value to judge by. */
  readonly #unset: JsonObject | undefined;
  readonly #spending = new MemorySpending();
  #episodeCount = 0;
  readonly #called = new Set<string>();
  readonly #followed = new Set<string>();
  readonly #reads = new Set<string>();
  /** Shared between episodes, since the gate compiles its schemas once for each catalog. */
  #shared: { catalog: Catalog; names: Names } | undefined;

  constructor(workflow: Workflow, isMasked: MaskTest) {
    this.workflow = workflow;
    this.isMasked = isMasked;
    const unset = unsetVariables(workflow);
    this.#unset = unset.length ? Object.fromEntries(unset.map((name) => [name, UNRECORDED])) : undefined;
    this.#roles = rolesIn(workflow);
  }

  replay(episode: Episode): Verdicts {
    const steps = this.#stepsOf(episode);
    for (;;) {
      const step = steps.next();
      if (step.done) return step.value;
    }
  }

  /**
   * Takes the calls of episodes that overlap in the order of time, since that decides which of them a quota refuses.
   * The episodes must come in the order of their starts. Each is handed back when it ends, so only those that overlap
   * are held in memory.
   */
  async *replayTogether<One extends Episode>(episodes: AsyncIterable<One>): AsyncGenerator<[One, Verdicts]> {
    const hasQuota = [...this.workflow.rules, ...this.workflow.observedRules].some(({ quota }) => quota);
    const waiting: { episode: One; time: number; steps: Generator<number, Verdicts> }[] = [];
    function* advance(until: number): Generator<[One, Verdicts]> {
      for (;;) {
        const [next] = waiting;
        if (!next || next.time > until) return;
        waiting.shift();
        const step = at(`Run ${next.episode.id}`, () => next.steps.next());
        if (step.done) yield [next.episode, step.value];
        else enqueue({ ...next, time: step.value });
      }
    }
    const enqueue = (one: (typeof waiting)[number]) =>
      waiting.splice(waiting.findLastIndex(({ time }) => time <= one.time) + 1, 0, one);

    for await (const episode of episodes) {
      enqueue({ episode, time: episode.startedAt, steps: this.#stepsOf(episode) });
      yield* advance(hasQuota ? episode.startedAt : Infinity);
    }
    yield* advance(Infinity);
  }

  *#stepsOf(recorded: Episode): Generator<number, Verdicts> {
    const episode = this.#unset
      ? { ...recorded, vars: { ...this.#unset, ...recorded.vars }, hasMasks: true }
      : recorded;
    const { catalog, names } = this.#upstreamsOf(episode);
    const unknowns = new Unknowns(this.#roles, this.isMasked, episode.hasMasks);
    const gate = {
      ...createGate(this.workflow, { catalog, evaluator: unknowns, canSend: true }),
      spending: this.#spending,
    };
    const runId = `replay${++this.#episodeCount}`;
    return yield* new EpisodeReplay({ runId, gate, unknowns, names }, episode).judgeAll();
  }

  #upstreamsOf({ entries, reads = new Map() }: Episode): { catalog: Catalog; names: Names } {
    const known = [this.#called, this.#followed, this.#reads];
    const count = () => known.reduce((sum, { size }) => sum + size, 0);
    const before = count();
    if (before > MOST_NAMES_KEPT) for (const names of known) names.clear();
    for (const call of entries) {
      if (call.type !== "call") continue;
      if (call.isFollowed && call.use) this.#followed.add(call.use);
      else this.#called.add(call.tool);
    }
    let isOutdated = before > MOST_NAMES_KEPT;
    for (const [use, isRead] of reads) {
      if (isRead) this.#reads.add(use);
      else if (this.#reads.delete(use)) isOutdated = true;
    }
    if (!this.#shared || isOutdated || count() !== before) {
      const catalog = assumeCatalog(this.workflow, { called: this.#called, used: this.#followed, reads: this.#reads });
      this.#shared = { catalog, names: new Names(this.workflow, catalog) };
    }
    return this.#shared;
  }
}
