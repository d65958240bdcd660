import pLimit from "p-limit";
import { Cancellation, type Signal } from "../common/cancellation.js";
import { sleep } from "../common/clock.js";
import { messageOf } from "../common/errors.js";
import type { Effect, Input, Job, LookUpEffect, Request, Run, SendEffect } from "../states/index.js";
import { asAnswerToWrite, type Toolbox } from "../tools/index.js";
import type { Answer } from "../workflow/index.js";
import type { CallOptions } from "./call-options.js";
import type { Caller } from "./caller.js";
import { mayPass } from "./keeper.js";
import type { Setting } from "./setting.js";

/** An answer that the ledger won't take is offered again for about eight minutes. After that its write is in doubt. */
const RECORDING_TRIES = 100;
const LONGEST_PAUSE_MS = 5000;

const TOO_LATE: Answer = {
  kind: "unsent",
  code: "unavailable",
  message: "It took too long to record the call, so it was not sent. Try again.",
};

export interface Depot {
  readonly runId: string;
  caller(id: string): Caller | undefined;
  feed(nextInput: () => Input): Promise<void>;
  leaseHasRunOut(): boolean;
  /** The job's write is going out. */
  writing(job: Job): void;
  /** The job's answer could not be recorded, so its caller must be told now. */
  unrecorded(job: Job, error: unknown): void;
  /** A piece of work has begun or ended. */
  onChange(): void;
}

/** Performs one run's effects, and brings their answers back as inputs. It is the only path to an upstream. */
export class Couriers {
  readonly #setting: Setting;
  readonly #depot: Depot;
  readonly #work = new Set<Promise<void>>();
  readonly #reads = new Set<{ job: Job; cancellation: Cancellation }>();
  #stored = 0;

  constructor(setting: Setting, depot: Depot) {
    this.#setting = setting;
    this.#depot = depot;
  }

  /** Whether a job that is stored in the run is under way here. */
  get isAtWork(): boolean {
    return this.#stored > 0;
  }

  get isIdle(): boolean {
    return this.#work.size === 0;
  }

  perform(effect: SendEffect | LookUpEffect): void {
    const { toolbox } = this.#setting;
    if (!toolbox) throw new Error("INVARIANT: a gate without tools asked for a call to be sent.");
    const stored = effect.job.detached ? 0 : 1;
    this.#stored += stored;
    const work = effect.type === "send" ? this.#send(toolbox, effect) : this.#lookUp(toolbox, effect);
    this.#track(work, () => {
      this.#stored -= stored;
    });
  }

  runHooks({ notice }: Effect & { type: "hook" }): void {
    const { type, ...facts } = notice;
    const run = this.#depot.runId;
    for (const hooks of this.#setting.hooks ?? []) {
      const observe = async () => {
        await ("success" in facts ? hooks.onExit?.({ run, ...facts }) : hooks.onEnter?.({ run, ...facts }));
      };
      const hook = type === "entered" ? "onEnter" : "onExit";
      const logged = observe().catch((error) =>
        this.#setting.logger.error({ run, hook, cause: messageOf(error) }, "A hook failed"),
      );
      this.#track(logged);
    }
  }

  /** Without an id, all reads. */
  abortReads(id?: string): void {
    for (const read of this.#reads) if (id === undefined || read.job.id === id) read.cancellation.abort();
  }

  /** Stops the reads of the jobs that another process has called off. */
  abortUnwanted({ jobs }: Run): void {
    for (const { job, cancellation } of this.#reads) {
      if (!job.detached && !jobs.some(({ id }) => id === job.id)) cancellation.abort();
    }
  }

  async drain(): Promise<void> {
    while (this.#work.size) await Promise.all(this.#work);
  }

  #track(work: Promise<void>, onEnd?: () => void): void {
    const tracked = work.finally(() => {
      this.#work.delete(tracked);
      onEnd?.();
      this.#depot.onChange();
    });
    this.#work.add(tracked);
  }

  async #send(toolbox: Toolbox, { job, index, request, backoffMs }: SendEffect): Promise<void> {
    const caller = this.#depot.caller(job.id);
    if (job.writes) this.#depot.writing(job);
    const answered = (answer: Answer) => (): Input => {
      return { type: "answer", job, index, answer, unheard: !this.#depot.caller(job.id)?.isHeard };
    };
    // By now another process may have put the write in doubt, and an operator have found that it did not happen.
    if (job.writes && !job.detached && this.#depot.leaseHasRunOut()) return this.#record(job, answered(TOO_LATE));
    const meta = caller?.options?.meta;
    const onProgress = caller?.options?.onProgress && this.#relay(job);

    // A notification is seen through like a write, since it is never sent again.
    const given =
      job.writes || job.origin === "notify"
        ? await toolbox.send(request, {
            meta,
            onProgress,
            onLateAnswer: (late) => this.#track(this.#record(job, answered(asAnswerToWrite(late)))),
          })
        : await this.#reading(job, (signal) => toolbox.send(request, { signal, meta, onProgress }));
    const answer = job.writes ? asAnswerToWrite(given) : given;
    if (this.#isLeftToTheNext(job, answer)) return;
    if (backoffMs && answer.kind !== "result" && answer.code !== "cancelled")
      await sleep(this.#setting.clock, backoffMs);
    await this.#record(job, answered(answer));
  }

  /** Progress goes to whoever listens at the time, who may have joined since. */
  #relay({ id }: Job): CallOptions["onProgress"] {
    return (progress) => this.#depot.caller(id)?.options?.onProgress?.(progress);
  }

  async #lookUp(toolbox: Toolbox, { job, requests, concurrency }: LookUpEffect): Promise<void> {
    const meta = this.#depot.caller(job.id)?.options?.meta;
    const limit = pLimit(concurrency);
    const ask = async (request: Request, signal: Signal) => ({
      ...request,
      answer: await toolbox.send(request, { signal, meta }),
    });
    const answers = await this.#reading(job, (signal) =>
      Promise.all(requests.map((request) => limit(ask, request, signal))),
    );
    if (!answers.some(({ answer }) => this.#isLeftToTheNext(job, answer))) {
      await this.#record(job, () => ({ type: "looked_up", job, answers }));
    }
  }

  async #reading<Result>(job: Job, read: (signal: Signal) => Promise<Result>): Promise<Result> {
    const entry = { job, cancellation: new Cancellation() };
    this.#reads.add(entry);
    try {
      return await read(entry.cancellation);
    } finally {
      this.#reads.delete(entry);
    }
  }

  /** A step's read that our own shutdown cut short has not failed: the next process sends it again. */
  #isLeftToTheNext(job: Job, answer: Answer): boolean {
    return this.#setting.isClosing && job.origin === "step" && answer.kind !== "result" && answer.code === "cancelled";
  }

  async #record(job: Job, nextInput: () => Input): Promise<void> {
    const { clock, logger } = this.#setting;
    for (let tries = 1; ; tries++) {
      try {
        await this.#depot.feed(nextInput);
        return;
      } catch (error) {
        if (tries === 1) {
          logger.error(
            { run: this.#depot.runId, tool: job.tool, cause: messageOf(error) },
            "An answer could not be recorded",
          );
          this.#depot.unrecorded(job, error);
        }
        if (!mayPass(error) || job.detached || this.#setting.isClosing || tries === RECORDING_TRIES) return;
        await sleep(clock, Math.min(50 * 2 ** tries, LONGEST_PAUSE_MS));
      }
    }
  }
}
