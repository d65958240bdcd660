import { Cancellation } from "../../common/cancellation.js";
import { messageOf, PawlError } from "../../common/errors.js";
import { containsMask } from "../../redact/index.js";
import type { Approval, Input, Run } from "../../states/index.js";
import type { CallOptions, UserDecision } from "../call-options.js";
import type { Context } from "../context.js";
import type { ActorRef } from "../messages.js";

/**
 * Puts `by: user` approvals to a user, each once, and withdraws the question when its approval is no longer pending.
 * One that gets no answer stays pending, for an operator.
 */
export class QuestionExecutor {
  readonly #context: Context;
  readonly #actor: ActorRef;
  /** The pending approvals that a user was asked about. */
  readonly #asked = new Set<string>();
  /** The way to withdraw each question that is still open, by the id of its approval. */
  readonly #open = new Map<string, Cancellation>();

  constructor(context: Context, actor: ActorRef) {
    this.#context = context;
    this.#actor = actor;
  }

  get isIdle(): boolean {
    return this.#open.size === 0;
  }

  /** Asks about each new approval if a user can be reached, and withdraws the questions that no longer matter. */
  sync({ approvals }: Run, findUser: () => CallOptions["askUser"]): void {
    const pending = approvals.filter(({ status, by }) => status === "pending" && by === "user");
    for (const id of this.#asked) if (!pending.some((approval) => approval.id === id)) this.#withdraw(id);
    for (const approval of pending) {
      const askUser = !this.#asked.has(approval.id) && findUser();
      if (askUser) void this.#ask(approval, askUser);
    }
  }

  withdrawAll(): void {
    for (const id of this.#asked) this.#withdraw(id);
  }

  /** The longest `wait` of the steps and minions that a user is being asked about now. */
  stepWaitMs(run: Run): number {
    if (this.isIdle) return 0;
    const { calls } = this.#context.workflow;
    const open = run.approvals.filter(
      ({ id, call, minion }) => this.#open.has(id) && (minion !== undefined || calls.get(call)?.kind === "step"),
    );
    return Math.max(0, ...open.map(({ waitMs }) => waitMs));
  }

  #withdraw(id: string): void {
    this.#open.get(id)?.abort();
    this.#open.delete(id);
    this.#asked.delete(id);
  }

  async #ask(approval: Approval, askUser: NonNullable<CallOptions["askUser"]>): Promise<void> {
    const { redactor, logger } = this.#context;
    const { id } = approval;
    const withdrawal = new Cancellation();
    this.#asked.add(id);
    this.#open.set(id, withdrawal);
    try {
      const decision = await askUser(redactor.mask(approval), withdrawal);
      const whyLate = decision && (await decideAsUser((input) => this.#actor.ask(input), id, decision));
      if (whyLate) logger.warn({ approval: id, cause: whyLate }, "The user's answer came too late to count");
    } catch (error) {
      logger.warn({ approval: id, cause: messageOf(error) }, "The user's answer could not be had or recorded");
    }
    if (this.#open.delete(id)) this.#actor.tell({ type: "question_closed" });
  }
}

/** Whether a masked approval keeps anything from whoever decides it. */
export function hasHiddenParts({ arguments: args, edits = [], message }: Approval): boolean {
  return containsMask([args, edits, message ?? null]);
}

/** Gives the gate a user's answer. One that comes too late to count is recorded as such, and this resolves to why. */
export async function decideAsUser(
  operate: (input: Input) => Promise<void>,
  approval: string,
  decision: UserDecision,
): Promise<string | undefined> {
  try {
    await operate({ type: "decide", approval, ...decision });
    return undefined;
  } catch (error) {
    if (!(error instanceof PawlError && (error.code === "refused" || error.code === "unknown_approval"))) throw error;
    await operate({ type: "late_decision", approval, ...decision });
    return error.message;
  }
}
