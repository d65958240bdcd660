import pLimit from "p-limit";
import { backoffMs } from "../../common/backoff.js";
import { Cancellation, type Signal } from "../../common/cancellation.js";
import { sleep } from "../../common/clock.js";
import { messageOf } from "../../common/errors.js";
import type { JsonObject } from "../../common/json.js";
import type { Lease } from "../../ledger/index.js";
import type { Effect, Input, Job, LookUpEffect, Request, Run, SendEffect } from "../../states/index.js";
import { asAnswerToWrite, type Toolbox } from "../../tools/index.js";
import type { Answer } from "../../workflow/index.js";
import { isCommand } from "../../workflow/shell.js";
import type { CallerLink } from "../call-options.js";
import type { Context } from "../context.js";
import { isAlive } from "../leases.js";
import type { ActorRef } from "../messages.js";
import { isRetryable } from "../run-store.js";

/** An answer that the ledger won't take is offered again for about eight minutes. After that its write is in doubt. */
const RECORDING_TRIES = 100;
const RECORDING_BACKOFF = { firstMs: 100, longestMs: 5000 };

const TOO_LATE: Answer = {
  kind: "unsent",
  code: "unavailable",
  message: "It took too long to record the call, so it was not sent. Try again.",
};

/** Calls tools and hooks for one run, and posts the tools' answers to its actor. It is the only path to an upstream. */
export class ToolExecutor {
  readonly #context: Context;
  readonly #actor: ActorRef;
  readonly #work = new Set<Promise<void>>();
  readonly #reads = new Set<{ job: Job; cancellation: Cancellation }>();
  #storedJobs = 0;

  constructor(context: Context, actor: ActorRef) {
    this.#context = context;
    this.#actor = actor;
  }

  /** Whether a job that is stored in the run is under way here. */
  get hasStoredJobs(): boolean {
    return this.#storedJobs > 0;
  }

  get isIdle(): boolean {
    return this.#work.size === 0;
  }

  /** `lease` is the one under which the send was committed. */
  send(effect: SendEffect, link: CallerLink, lease: Lease | undefined): void {
    this.#startJob(effect.job, (toolbox) => this.#send(toolbox, effect, link, lease));
  }

  lookUp(effect: LookUpEffect, link: CallerLink): void {
    this.#startJob(effect.job, (toolbox) => this.#lookUp(toolbox, effect, link));
  }

  runHooks({ notice: { type, ...details } }: Effect & { type: "hook" }): void {
    const { hooks: allHooks = [], logger } = this.#context;
    const run = this.#actor.id;
    const hook = type === "entered" ? "onEnter" : "onExit";
    for (const hooks of allHooks) {
      const observe = async () => {
        await ("success" in details ? hooks.onExit?.({ run, ...details }) : hooks.onEnter?.({ run, ...details }));
      };
      this.#track(observe().catch((error) => logger.error({ run, hook, cause: messageOf(error) }, "A hook failed")));
    }
  }

  /** Aborts the reads and commands of one job. Without an id it aborts all reads, and lets writes finish. */
  abortReads(id?: string): void {
    for (const { job, cancellation } of this.#reads)
      if (id === undefined ? !job.writes : job.id === id) cancellation.abort();
  }

  /** Aborts the reads and commands that the run no longer wants, since another process may have ended them. */
  abortEndedJobs({ jobs, active, ended }: Run): void {
    for (const { job, cancellation } of this.#reads) {
      if (job.detached) continue;
      // A command that writes stays in the run until it is answered, though its state has been left.
      const isLeft =
        job.writes && job.origin !== "undo" && (ended || !active.some(({ serial }) => serial === job.visit));
      if (isLeft || !jobs.some(({ id }) => id === job.id)) cancellation.abort();
    }
  }

  async drain(): Promise<void> {
    while (this.#work.size) await Promise.all(this.#work);
  }

  #startJob(job: Job, work: (toolbox: Toolbox) => Promise<void>): void {
    const { toolbox } = this.#context;
    if (!toolbox) throw new Error("INVARIANT: a gate without tools asked for a call to be sent.");
    if (!job.detached) this.#storedJobs++;
    this.#track(work(toolbox), job);
  }

  #track(work: Promise<void>, job?: Job): void {
    const tracked = work.finally(() => {
      this.#work.delete(tracked);
      if (job && !job.detached) this.#storedJobs--;
      this.#actor.tell({ type: "work_ended" });
    });
    this.#work.add(tracked);
  }

  async #send(toolbox: Toolbox, effect: SendEffect, link: CallerLink, lease: Lease | undefined): Promise<void> {
    const { job, index, request } = effect;
    const { clock, workflow } = this.#context;
    const record = (answer: Answer) => this.#record(job, { type: "answer", job, index, answer });
    // Without the lease, another process may have put the write in doubt, and an operator have said it did not happen.
    if (job.writes && !job.detached && !isAlive(lease, clock.now())) return record(TOO_LATE);

    // A notification can't be aborted, like a write, since it is never sent again. A command can always be ended.
    const given =
      (job.writes && !isCommand(workflow, request.use)) || job.origin === "notify"
        ? await toolbox.send(request, { onLateAnswer: (late) => this.#track(record(asAnswerToWrite(late))), ...link })
        : await this.#abortable(job, (signal) => toolbox.send(request, { signal, ...link }));
    const answer = job.writes ? asAnswerToWrite(given) : given;
    if (this.#isCutShortByShutdown(job, answer)) return;
    if (effect.backoffMs && answer.kind !== "result" && answer.code !== "cancelled")
      await sleep(clock, effect.backoffMs);
    await record(answer);
  }

  async #lookUp(
    toolbox: Toolbox,
    { job, requests, concurrency }: LookUpEffect,
    { meta, caller }: CallerLink,
  ): Promise<void> {
    const limit = pLimit(concurrency);
    const ask = async (request: Request, signal: Signal) => ({
      ...request,
      answer: await toolbox.send(request, { signal, meta: traceContextOf(meta), caller }),
    });
    const answers = await this.#abortable(job, (signal) =>
      Promise.all(requests.map((request) => limit(ask, request, signal))),
    );
    if (answers.some(({ answer }) => this.#isCutShortByShutdown(job, answer))) return;
    await this.#record(job, { type: "looked_up", job, answers });
  }

  async #abortable<Result>(job: Job, read: (signal: Signal) => Promise<Result>): Promise<Result> {
    const entry = { job, cancellation: new Cancellation() };
    this.#reads.add(entry);
    try {
      return await read(entry.cancellation);
    } finally {
      this.#reads.delete(entry);
    }
  }

  /** A step's read that our own shutdown aborted has not failed, and is not recorded: the next process sends it again. */
  #isCutShortByShutdown(job: Job, answer: Answer): boolean {
    return this.#context.isClosing && job.origin === "step" && answer.kind !== "result" && answer.code === "cancelled";
  }

  /** Posts an answer until the ledger takes it. The job's caller is told of the first failure, and does not wait. */
  async #record(job: Job, input: Input): Promise<void> {
    const { clock, logger } = this.#context;
    for (let tries = 1; ; tries++) {
      try {
        return await this.#actor.ask(input);
      } catch (error) {
        if (tries === 1) {
          logger.error(
            { run: this.#actor.id, tool: job.tool, cause: messageOf(error) },
            "An answer could not be recorded",
          );
          this.#actor.tell({ type: "answer_unrecorded", job, error });
        }
        if (!isRetryable(error) || job.detached || this.#context.isClosing || tries === RECORDING_TRIES) return;
        await sleep(clock, backoffMs(RECORDING_BACKOFF, tries));
      }
    }
  }
}

/** The rest of a call's `_meta` is meant for its own tool, and a look-up may go to another server. */
function traceContextOf({ traceparent, tracestate }: JsonObject = {}): JsonObject | undefined {
  if (typeof traceparent !== "string") return undefined;
  return { traceparent, ...(typeof tracestate === "string" && { tracestate }) };
}
