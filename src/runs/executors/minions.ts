import { messageOf } from "../../common/errors.js";
import { briefMinion, liveMinions, type Reply, type Run } from "../../states/index.js";
import type { Context } from "../context.js";
import type { ActorRef, Call } from "../messages.js";
import type { MinionHandle } from "../minion-handle.js";
import { isRetryable } from "../run-store.js";
import { passiveSnapshot } from "../view.js";

interface RunningMinion {
  readonly controller: AbortController;
  readonly ended: Promise<void>;
}

/** Runs the minions of one run in this process. All that a minion does is posted to the run's actor. */
export class MinionExecutor {
  readonly #context: Context;
  readonly #actor: ActorRef;
  readonly #running = new Map<string, RunningMinion>();
  /** Resumes each minion that waits for the run to change. */
  readonly #waiting: (() => void)[] = [];

  constructor(context: Context, actor: ActorRef) {
    this.#context = context;
    this.#actor = actor;
  }

  get isIdle(): boolean {
    return this.#running.size === 0;
  }

  start(id: string): void {
    // The commit that started it may have been under way when the shutdown began. The next process starts it afresh.
    if (this.#context.isClosing) return;
    const controller = new AbortController();
    const ended = this.#run(this.#handleOf(id, controller.signal)).finally(() => {
      this.#running.delete(id);
      this.#actor.tell({ type: "work_ended" });
    });
    this.#running.set(id, { controller, ended });
  }

  /** Stops the minions that the run no longer has, whichever process ended them, and resumes those that wait. */
  sync(run: Run): void {
    if (!this.isIdle) this.#keepOnly(new Set(liveMinions(this.#context.workflow, run).map(({ id }) => id)));
  }

  async stopAll(): Promise<void> {
    this.#keepOnly(new Set());
    await Promise.all([...this.#running.values()].map(({ ended }) => ended));
  }

  #keepOnly(ids: ReadonlySet<string>): void {
    for (const [id, { controller }] of this.#running) if (!ids.has(id)) controller.abort();
    for (const resume of this.#waiting.splice(0)) resume();
  }

  async #run(minion: MinionHandle): Promise<void> {
    const { runMinion, logger } = this.#context;
    try {
      if (!runMinion) throw new Error("This process can't run minions.");
      await runMinion(minion);
    } catch (error) {
      if (minion.signal.aborted) return;
      logger.error({ run: this.#actor.id, cause: messageOf(error) }, "A minion broke off");
      // After a fault of the ledger the minion is orphaned, and starts afresh once the ledger is back.
      if (!isRetryable(error)) await minion.giveUp(messageOf(error), { isLasting: true }).catch(() => {});
    }
  }

  #handleOf(minion: string, signal: AbortSignal): MinionHandle {
    const actor = this.#actor;
    return {
      signal,
      nextTurn: async () => {
        if (!signal.aborted) await actor.ask({ type: "minion_ready", minion });
        return signal.aborted ? undefined : briefMinion(passiveSnapshot(this.#context, actor.view.run), minion);
      },
      reportDelay: (delay) => {
        const message = delay.message && this.#context.redactor.maskText(delay.message);
        return actor.ask({ type: "minion_waiting", minion, delay: { ...delay, message } });
      },
      report: (answer) => actor.ask({ type: "minion_answered", minion, answer }),
      call: (tool, args) => this.#call({ tool, arguments: args, minion, actor: minion }, signal),
      giveUp: (message, { isLasting }) =>
        actor.ask({ type: "minion_failed", minion, message: this.#context.redactor.maskText(message), isLasting }),
    };
  }

  /** Makes a call. If it needs an approval, waits until that is no longer pending and makes the call again. */
  async #call(call: Call, signal: AbortSignal): Promise<Reply> {
    for (;;) {
      signal.throwIfAborted();
      const { reply } = await this.#actor.call(call, { signal, answerWithinMs: Infinity });
      if (reply.approval === undefined) return reply;
      const isPending = () =>
        this.#actor.view.run.approvals.some(({ id, status }) => id === reply.approval && status === "pending");
      while (isPending() && !signal.aborted) await new Promise<void>((resume) => this.#waiting.push(resume));
    }
  }
}
