import {
  type Advance,
  advance,
  type Beginning,
  begin,
  createGate,
  type Effect,
  type Gate,
  type Input,
  type Job,
  type LookUpEffect,
  leavesOf,
  mergeMarks,
  type Run,
  type Snapshot,
} from "../../../states/index.js";
import type { Claim, Workflow } from "../../../workflow/index.js";
import { CONVERSATION, conversationMarksOf } from "../../play.js";
import { MemorySpending } from "../../spending.js";
import { Monitor, NO_MEMORY } from "../monitor.js";
import { withOtherRuns } from "../other-runs.js";
import { STORY_START } from "./samples.js";
import { tellBreach, tellEvents, withArguments } from "./story.js";

/** A run on the real gate, with concrete values, that tells what happens to it until it breaks a claim. */
export class ConcreteRun {
  readonly story: string[] = [];
  isBroken = false;
  now = STORY_START;
  /** What the gate may know for the next input. */
  surroundings: Partial<Pick<Gate, "catalog" | "canSend">> = {};
  /** The rules whose quotas other runs have used up, for the next input. */
  usedUp: readonly string[] = [];
  readonly #spending = new MemorySpending();
  /** What other runs of the conversation have set. */
  marksElsewhere: string[] = [];
  /** The last that each job sent out, oldest first. */
  readonly #outgoing = new Map<string, Effect & { job: Job }>();
  #run: Run | undefined;
  #memory = NO_MEMORY;

  constructor(
    readonly workflow: Workflow,
    private readonly claim: Claim,
  ) {}

  get run(): Run {
    if (!this.#run) throw new Error("INVARIANT: a story starts with the beginning of its run.");
    return this.#run;
  }

  begin(beginning: Beginning, words: (states: string[]) => string): void {
    this.#take(
      (gate) => begin(gate, { ...beginning, conversation: CONVERSATION }),
      ({ events: [first] }) => words(first?.type === "run_started" ? first.data.state : []),
    );
  }

  /** Gives the gate an input. Without words, it is told only if something comes of it. */
  give(input: Input, words = ""): Advance {
    const step = (gate: Gate, monitor: Monitor) => {
      if (input.type === "answer" && input.answer.kind === "unsent") monitor.takeBack(input.job, input.index);
      return advance({ gate, run: this.run, now: this.now }, input);
    };
    return this.#take(step, () => words);
  }

  passTime(until: number, words: string): void {
    this.now = Math.max(this.now, until);
    this.story.push(words);
  }

  /** The job of this run that stands where `other` stands in an explored one. Only a caller's ids are the same in both. */
  counterpart(other: Job): { job: Job; requests: LookUpEffect["requests"] } | undefined {
    const effect = [...this.#outgoing.values()].findLast(({ job }) =>
      other.origin === "caller" ? job.id === other.id : job.origin === other.origin && job.call === other.call,
    );
    const job = this.run.jobs.find(({ id }) => id === effect?.job.id) ?? effect?.job;
    return job && { job, requests: effect?.type === "look_up" ? effect.requests : [] };
  }

  #take(step: (gate: Gate, monitor: Monitor) => Advance, words: (outcome: Advance) => string): Advance {
    const { workflow, claim } = this;
    const monitor = new Monitor(claim, this.#memory, this.#run);
    const sentences: string[] = [];
    let [told, states]: [number, string[]] = [0, []];
    const tellUpTo = ({ events, run }: Advance) => {
      sentences.push(...tellEvents(events.slice(told)));
      [told, states] = [events.length, leavesOf(workflow, run)];
    };
    const onEffect = (effect: Effect, soFar: Snapshot & Advance) => {
      if (monitor.breach || !("job" in effect)) return;
      tellUpTo(soFar);
      monitor.onEffect(effect, soFar);
      this.#outgoing.delete(effect.job.id);
      this.#outgoing.set(effect.job.id, effect);
      if (monitor.breach || effect.type !== "send" || effect.job.origin === "caller") return;
      sentences.push(
        `${effect.job.origin === "step" ? "A step" : "notify"} sends ${effect.request.use}${withArguments(effect.request.arguments)}.`,
      );
    };

    const spending = withOtherRuns(this.#spending, (rule) => this.usedUp.includes(rule));
    const conversationMarks = () => mergeMarks(this.#run && conversationMarksOf(this.#run), this.marksElsewhere);
    const outcome = step(
      createGate(workflow, { ...this.surroundings, spending, conversationMarks, onEffect }),
      monitor,
    );
    for (const change of outcome.quotaChanges ?? []) this.#spending.apply(change);
    if (!monitor.breach) tellUpTo(outcome);
    this.#memory = monitor.finish(outcome);
    this.#run = outcome.run;
    if (this.isBroken) return outcome;
    const line = [words(outcome), ...sentences].join(" ").trim();
    if (line) this.story.push(line);
    if (monitor.breach) this.story.push(tellBreach(claim, monitor.breach, states));
    this.isBroken = monitor.breach !== undefined;
    return outcome;
  }
}
