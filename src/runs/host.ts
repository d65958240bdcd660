import { randomBytes } from "node:crypto";
import type { StoredRun } from "../ledger/index.js";
import {
  type Advance,
  advance,
  type CallInput,
  type Input,
  type OperatorInput,
  offerFollowsClock,
  type Run,
  textReply,
} from "../states/index.js";
import type { Answered, CallOptions } from "./call-options.js";
import type { Caller } from "./caller.js";
import { Callers } from "./callers.js";
import { Couriers } from "./couriers.js";
import { Crew } from "./crew.js";
import { Keeper, type Owner } from "./keeper.js";
import { isAlive } from "./leases.js";
import type { Setting } from "./setting.js";
import { UserApprovals } from "./user-approvals.js";
import { passiveMoment, RunView } from "./view.js";
import { Waker } from "./waker.js";

const UP_TO_DATE = textReply("success", undefined, "");

type Rollback = OperatorInput & { type: "rollback" };

/** One run, live in this process: it takes inputs, and hands each effect to the part that performs it. */
export class RunHost {
  readonly id: string;
  readonly name: string | undefined;
  readonly owner: string;
  readonly #setting: Setting;
  readonly #keeper: Keeper;
  readonly #callers: Callers;
  readonly #couriers: Couriers;
  readonly #crew: Crew;
  readonly #approvals: UserApprovals;
  readonly #waker: Waker;
  readonly #listeners = new Set<(view: RunView) => void>();
  readonly #onQuiet: () => void;
  #announced: Run;
  /** Calls at the gate. One that was cancelled meanwhile has no caller, but may still leave an amendment. */
  #judging = 0;

  constructor(setting: Setting, stored: StoredRun, { isNew, onQuiet }: { isNew: boolean; onQuiet: () => void }) {
    ({ id: this.id, name: this.name, owner: this.owner } = stored);
    this.#setting = setting;
    this.#onQuiet = onQuiet;
    this.#approvals = new UserApprovals(
      setting,
      (input) => this.operate(input),
      () => this.#review(),
    );
    this.#callers = new Callers(setting, {
      view: () => this.view,
      submit: (caller) => void this.#submit(caller),
      amend: (input) => this.#keeper.amend(input),
      abortReads: (id) => this.#couriers.abortReads(id),
      userWaitMs: () => this.#approvals.stepWaitMs(this.#keeper.run),
      onQuiet,
    });
    this.#couriers = new Couriers(setting, {
      runId: this.id,
      caller: (id) => this.#callers.get(id),
      feed: (nextInput) => this.#keeper.apply(nextInput, { fresh: false }),
      leaseHasRunOut: () => !isAlive(this.#keeper.head.lease, setting.clock.now()),
      writing: (job) => this.#callers.writing(job),
      unrecorded: (job, error) => this.#callers.unrecorded(job, error),
      onChange: () => this.#schedule(),
    });
    this.#crew = new Crew(setting, {
      run: () => this.#keeper.run,
      operate: (input) => this.operate(input),
      call: (call, options) => this.call(call, options),
      onChange: () => this.#schedule(),
    });
    const isAtWork = () => this.#couriers.isAtWork || this.#crew.isAtWork;
    const owner: Owner = {
      isAtWork,
      committed: (change) => this.#perform(change),
      unconfirmed: (change) => this.#unconfirmed(change),
      amended: () => this.#waker.wakeSoon(),
    };
    this.#keeper = new Keeper(setting, stored, owner, { isNew });
    this.#waker = new Waker(setting, this.#keeper, { isAtWork, review: () => this.#review() });
    this.#announced = this.#keeper.run;
  }

  /** The run as this process last saw it. */
  get view(): RunView {
    const { run, head } = this.#keeper;
    return new RunView(this.#setting, run, head.step);
  }

  get isQuiet(): boolean {
    return (
      this.#callers.isEmpty &&
      this.#judging === 0 &&
      this.#couriers.isIdle &&
      !this.#crew.isAtWork &&
      this.#approvals.isIdle &&
      !this.#keeper.hasAmendments
    );
  }

  /** What this process knows of slow calls, for the briefing. */
  get notes(): string[] {
    return this.#callers.slow.notes;
  }

  call(call: Omit<CallInput, "type" | "id">, options: CallOptions = {}): Promise<Answered> {
    const id = newCallId();
    return this.#callers.admit(id, { type: "call", id, ...call }, options);
  }

  /** Settles what is due, and waits for the steps. */
  status(options: CallOptions & { used: boolean }): Promise<Answered> {
    return this.#callers.admit(newCallId(), { type: "tick", used: options.used }, options);
  }

  /** Waits for its turn like a call, and for every undo. */
  rollBack(
    request: Omit<Rollback, "type" | "id" | "history" | "lastStep">,
    { signal }: CallOptions = {},
  ): Promise<Answered> {
    const id = newCallId();
    // The keeper fills in the history when the turn has come, since the call before may be a write.
    const input: Rollback = {
      askedAt: this.#keeper.head.step,
      ...request,
      type: "rollback",
      id,
      history: [],
      lastStep: 0,
    };
    return this.#callers.admit(id, input, { answerWithinMs: Infinity, signal });
  }

  /** An input that needs no turn and has no reply. Throws when the rules refuse it. */
  operate(input: Input): Promise<void> {
    return this.#keeper.apply(() => input, { fresh: true });
  }

  /** The run as it would be with what is due settled. Nothing is recorded and no step starts. */
  async peek(): Promise<RunView> {
    await this.#keeper.refresh();
    this.#schedule();
    const { run } = advance(passiveMoment(this.#setting, this.#keeper.run), { type: "tick" });
    return new RunView(this.#setting, run, this.#keeper.head.step);
  }

  /** Calls `listener` after each change of the run, before any reply that the change leads to. */
  subscribe(listener: (view: RunView) => void): () => void {
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  }

  /** The ledger has changed, perhaps this run. */
  noticeCommit({ own }: { own: boolean }): void {
    if (own && this.#keeper.expectsEcho) this.#keeper.expectsEcho = false;
    else this.#waker.wakeSoon();
  }

  /** Catches up with other processes, and settles what is due. Resolves to whether it could, and never rejects. */
  wake(): Promise<boolean> {
    return this.#waker.wake();
  }

  /** The client has gone, though its calls may still be answered. */
  leave(client?: object): void {
    this.#callers.leave(client);
  }

  /** Finishes and records the writes that were sent, and calls off all else. */
  async close(): Promise<void> {
    const dismissed = this.#crew.dismiss();
    this.#callers.cancelAll();
    this.#couriers.abortReads();
    await dismissed;
    await this.#keeper.idle();
    await this.#couriers.drain();
    // What is left under way is a step's reads and minions. Giving them up now spares the next process a wait.
    if (this.#keeper.holdsLease || this.#keeper.hasAmendments) await this.operate({ type: "tick" }).catch(() => {});
    this.#callers.dismissAll();
    this.stop();
  }

  stop(): void {
    this.#keeper.retire();
    this.#waker.stop();
    this.#approvals.withdrawAll();
  }

  async #submit(caller: Caller): Promise<void> {
    const { id } = caller;
    this.#judging++;
    try {
      await this.#setting.listUpstreams();
      await this.#keeper.apply(() => this.#callers.get(id)?.input, { fresh: true });
      if (caller.input.type === "tick") this.#callers.take({ type: "reply", id, reply: UP_TO_DATE });
    } catch (error) {
      this.#callers.fail(id, error);
    }
    this.#judging--;
    this.#review();
  }

  #perform({ effects }: Advance): void {
    for (const effect of effects) {
      if (effect.type === "send" || effect.type === "look_up") this.#couriers.perform(effect);
      else if (effect.type === "hook") this.#couriers.runHooks(effect);
      else if (effect.type === "start_minion") this.#crew.start(effect.id);
      else if (effect.type === "abort") this.#couriers.abortReads(effect.id);
      else this.#callers.take(effect);
    }
    this.#review();
  }

  /** If the ledger holds the change after all, its replies have reached nobody, and its sends need taking over. */
  #unconfirmed({ effects }: Advance): void {
    for (const effect of effects) if (effect.type === "reply") this.#callers.reconcile(effect, { heard: false });
    this.#waker.wakeAfterFault();
  }

  #review(): void {
    const { view } = this;
    if (view.run !== this.#announced || offerFollowsClock(this.#setting.workflow, view.run)) {
      this.#announced = view.run;
      this.#couriers.abortUnwanted(view.run);
      this.#crew.review(view.run);
      for (const listener of this.#listeners) listener(view);
    }
    this.#approvals.review(view.run, () => this.#callers.askUser);
    this.#callers.review();
    this.#schedule();
  }

  #schedule(): void {
    this.#waker.plan({ reviewAt: this.#callers.nextReviewAt, isWatched: this.#listeners.size > 0 });
    if (this.isQuiet) this.#onQuiet();
  }
}

const CALL_ID_PREFIX = randomBytes(6).toString("base64url");
let callCount = 0;

function newCallId(): string {
  return `call-${CALL_ID_PREFIX}-${(++callCount).toString(36)}`;
}
