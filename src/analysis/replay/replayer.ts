import type { JsonObject } from "../../common/json.js";
import { createGate } from "../../states/index.js";
import { type Catalog, type Expression, unsetVariables, type Workflow } from "../../workflow/index.js";
import { assumeCatalog } from "../assumed-catalog.js";
import { MemorySpending } from "../spending.js";
import type { Episode } from "./episode.js";
import { Names } from "./names.js";
import { EpisodeReplay, type Verdicts } from "./replay-episode.js";
import { type MaskTest, UNRECORDED, Unknowns } from "./unknowns.js";

/** Bounds the catalog when a file is full of made-up names. */
const MOST_NAMES_KEPT = 1000;

/**
 * Says what a workflow would have refused in recorded episodes. They all spend from the same quotas.
 *
 * @example new Replayer(workflow, containsMask).replay(episode).refused
 */
export class Replayer {
  readonly #workflow: Workflow;
  readonly #isMasked: MaskTest;
  readonly #guards: ReadonlySet<Expression>;
  /** A `${VAR}` that was not set is no value to judge by. */
  readonly #unset: JsonObject | undefined;
  readonly #spending = new MemorySpending();
  #episodeCount = 0;
  #called = new Set<string>();
  /** Shared between episodes, since the gate compiles its schemas once for each catalog. */
  #shared: { catalog: Catalog; names: Names } | undefined;

  constructor(workflow: Workflow, isMasked: MaskTest) {
    this.#workflow = workflow;
    this.#isMasked = isMasked;
    const unset = unsetVariables(workflow);
    this.#unset = unset.length ? Object.fromEntries(unset.map((name) => [name, UNRECORDED])) : undefined;
    const tools = [...workflow.calls.values()].filter(({ kind }) => kind !== "step");
    const guards = [
      ...tools.map(({ when }) => when),
      ...[...tools, ...workflow.rules].flatMap(({ require, approval }) => [
        approval?.when,
        ...require.map(({ that }) => that),
      ]),
    ];
    this.#guards = new Set(guards.filter((guard) => guard !== undefined));
  }

  replay(episode: Episode): Verdicts {
    const steps = this.#stepsOf(episode);
    for (;;) {
      const step = steps.next();
      if (step.done) return step.value;
    }
  }

  /** Takes the calls of all the episodes in the order of time, since that decides which of them a quota refuses. */
  replayTogether(episodes: readonly Episode[]): Verdicts[] {
    const verdicts: Verdicts[] = [];
    const waiting = episodes.map((episode, index) => ({
      index,
      time: episode.startedAt,
      steps: this.#stepsOf(episode),
    }));
    waiting.sort((a, b) => a.time - b.time);
    for (let next = waiting.shift(); next; next = waiting.shift()) {
      const step = next.steps.next();
      if (step.done) verdicts[next.index] = step.value;
      else
        waiting.splice(waiting.findLastIndex(({ time }) => time <= step.value) + 1, 0, { ...next, time: step.value });
    }
    return verdicts;
  }

  *#stepsOf(recorded: Episode): Generator<number, Verdicts> {
    const episode = this.#unset
      ? { ...recorded, vars: { ...this.#unset, ...recorded.vars }, hasMasks: true }
      : recorded;
    const { catalog, names } = this.#upstreamsOf(episode);
    const unknowns = new Unknowns(this.#guards, this.#isMasked, episode.hasMasks);
    const gate = {
      ...createGate(this.#workflow, { catalog, evaluator: unknowns, canSend: true }),
      spending: this.#spending,
    };
    const runId = `replay${++this.#episodeCount}`;
    return yield* new EpisodeReplay({ runId, gate, unknowns, names }, episode).judgeAll();
  }

  #upstreamsOf({ entries, reads }: Episode): { catalog: Catalog; names: Names } {
    const called = entries.filter((entry) => entry.type === "call").map(({ tool }) => tool);
    if (reads) return this.#assume(called, reads);
    if (!this.#shared || called.some((name) => !this.#called.has(name))) {
      this.#called = new Set([...(this.#called.size < MOST_NAMES_KEPT ? this.#called : []), ...called]);
      this.#shared = this.#assume(this.#called);
    }
    return this.#shared;
  }

  #assume(called: Iterable<string>, reads?: readonly string[]): { catalog: Catalog; names: Names } {
    const catalog = assumeCatalog(this.#workflow, { called, reads });
    return { catalog, names: new Names(this.#workflow, catalog) };
  }
}
