import { messageOf } from "../common/errors.js";
import type { Approval, Input, Run } from "../states/index.js";
import type { CallOptions } from "./call-options.js";
import type { Setting } from "./setting.js";

/** Puts `by: user` approvals to a user, each once. One that gets no answer stays pending, for an operator. */
export class UserApprovals {
  readonly #setting: Setting;
  readonly #decide: (input: Input) => Promise<void>;
  /** By id: whether the question is still open. */
  readonly #asked = new Map<string, boolean>();
  readonly #onAnswer: () => void;

  constructor(setting: Setting, decide: (input: Input) => Promise<void>, onAnswer: () => void) {
    this.#setting = setting;
    this.#decide = decide;
    this.#onAnswer = onAnswer;
  }

  get isIdle(): boolean {
    return ![...this.#asked.values()].includes(true);
  }

  askAbout(run: Run, findUser: () => CallOptions["askUser"]): void {
    for (const approval of run.approvals) {
      if (approval.status !== "pending") this.#asked.delete(approval.id);
      else if (approval.by === "user" && !this.#asked.has(approval.id)) {
        const askUser = findUser();
        if (askUser) void this.#ask(approval, askUser);
      }
    }
  }

  /** The longest `wait` of the steps and minions that a user is being asked about now. */
  stepWaitMs(run: Run): number {
    const { calls } = this.#setting.workflow;
    const open = run.approvals.filter(
      ({ id, call, minion }) => this.#asked.get(id) && (minion !== undefined || calls.get(call)?.kind === "step"),
    );
    return Math.max(0, ...open.map(({ waitMs }) => waitMs));
  }

  async #ask(approval: Approval, askUser: NonNullable<CallOptions["askUser"]>): Promise<void> {
    const { redactor, logger } = this.#setting;
    this.#asked.set(approval.id, true);
    try {
      const decision = await askUser(redactor.mask(approval));
      if (decision) await this.#decide({ type: "decide", approval: approval.id, ...decision });
    } catch (error) {
      logger.info({ approval: approval.id, cause: messageOf(error) }, "The user's answer did not count");
    }
    if (this.#asked.has(approval.id)) this.#asked.set(approval.id, false);
    this.#onAnswer();
  }
}
