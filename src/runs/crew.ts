import { messageOf, PawlError } from "../common/errors.js";
import { briefMinion, type CallInput, type Input, liveMinions, type Reply, type Run } from "../states/index.js";
import type { Answered, CallOptions } from "./call-options.js";
import type { Errand } from "./errand.js";
import type { Setting } from "./setting.js";
import { passiveMoment } from "./view.js";

export interface Base {
  run(): Run;
  operate(input: Input): Promise<void>;
  call(call: Omit<CallInput, "type" | "id">, options: CallOptions): Promise<Answered>;
  /** A minion's loop has ended. */
  onChange(): void;
}

interface Member {
  readonly controller: AbortController;
  readonly ended: Promise<void>;
  /** Set while it waits for the run to change. */
  wake?: () => void;
}

/** The minions of one run that live in this process. */
export class Crew {
  readonly #setting: Setting;
  readonly #base: Base;
  readonly #members = new Map<string, Member>();

  constructor(setting: Setting, base: Base) {
    this.#setting = setting;
    this.#base = base;
  }

  get isAtWork(): boolean {
    return this.#members.size > 0;
  }

  start(id: string): void {
    // The commit that started it may have been under way when the shutdown began. The next process starts it afresh.
    if (this.#setting.isClosing) return;
    const controller = new AbortController();
    const ended = this.#work(this.#errand(id, controller.signal)).finally(() => {
      this.#members.delete(id);
      this.#base.onChange();
    });
    this.#members.set(id, { controller, ended });
  }

  /** Stops the minions that the run no longer has, whichever process ended them. */
  review(run: Run): void {
    if (!this.isAtWork) return;
    const live = new Set(liveMinions(this.#setting.workflow, run).map(({ id }) => id));
    for (const [id, member] of this.#members) {
      if (!live.has(id)) member.controller.abort();
      member.wake?.();
    }
  }

  async dismiss(): Promise<void> {
    const members = [...this.#members.values()];
    for (const member of members) {
      member.controller.abort();
      member.wake?.();
    }
    await Promise.all(members.map(({ ended }) => ended));
  }

  async #work(errand: Errand): Promise<void> {
    const { runMinion, logger } = this.#setting;
    try {
      if (!runMinion) throw new Error("This process can't run minions.");
      await runMinion(errand);
    } catch (error) {
      if (errand.signal.aborted) return;
      logger.error({ run: this.#base.run().id, cause: messageOf(error) }, "A minion broke off");
      // One that the ledger failed is an orphan now, and starts afresh once the ledger is back.
      if (error instanceof PawlError && error.code === "ledger_unavailable") return;
      await errand.giveUp(messageOf(error), { isLasting: true }).catch(() => {});
    }
  }

  #errand(minion: string, signal: AbortSignal): Errand {
    const { operate, run } = this.#base;
    return {
      signal,
      nextTurn: async () => {
        if (!signal.aborted) await operate({ type: "minion_ready", minion });
        return signal.aborted ? undefined : briefMinion(passiveMoment(this.#setting, run()), minion);
      },
      report: (answer) => operate({ type: "minion_answered", minion, answer }),
      call: (tool, args) => this.#call({ tool, arguments: args, minion, actor: minion }, signal),
      giveUp: (message, { isLasting }) =>
        operate({ type: "minion_failed", minion, message: this.#setting.redactor.maskText(message), isLasting }),
    };
  }

  async #call(call: Parameters<Base["call"]>[0] & { minion: string }, signal: AbortSignal): Promise<Reply> {
    for (;;) {
      signal.throwIfAborted();
      const { reply } = await this.#base.call(call, { signal, answerWithinMs: Infinity });
      if (reply.approval === undefined) return reply;
      const isPending = () =>
        this.#base.run().approvals.some(({ id, status }) => id === reply.approval && status === "pending");
      while (isPending() && !signal.aborted) await this.#nextChange(call.minion);
    }
  }

  #nextChange(minion: string): Promise<void> {
    return new Promise((resolve) => {
      const member = this.#members.get(minion);
      if (member) member.wake = resolve;
    });
  }
}
