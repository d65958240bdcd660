import { messageOf } from "../common/errors.js";
import {
  type AwaitTurnEffect,
  type Effect,
  hasMinionsAtWork,
  hasStepsUnderWay,
  type Input,
  isBusy,
  type Job,
  type Reply,
  type ReplyEffect,
  textReply,
  WORKING,
} from "../states/index.js";
import type { Answered, CallOptions } from "./call-options.js";
import { Caller } from "./caller.js";
import type { Setting } from "./setting.js";
import { SlowCalls } from "./slow-calls.js";
import type { RunView } from "./view.js";

const CANCELLED = textReply("failure", "cancelled", "The call was cancelled.");
const OTHER_RUN_CHECK_MS = 200;

export interface Desk {
  view(): RunView;
  /** Puts the caller's input to the gate. */
  submit(caller: Caller): void;
  /** Puts an input to the gate ahead of every call that waits. */
  amend(input: Input): void;
  abortReads(id: string): void;
  /** How long a reply may be held for a step's approval that a user is being asked for now. */
  userWaitMs(): number;
  onQuiet(): void;
}

/** The calls of one run that wait in this process: for their turn, for a person, for a tool or for the steps after. */
export class Callers {
  readonly #setting: Setting;
  readonly #desk: Desk;
  /** In order of arrival. */
  readonly #callers = new Map<string, Caller>();
  readonly slow: SlowCalls;

  constructor(setting: Setting, desk: Desk) {
    this.#setting = setting;
    this.#desk = desk;
    this.slow = new SlowCalls(setting.clock, desk.onQuiet);
  }

  get isEmpty(): boolean {
    return this.#callers.size === 0 && this.slow.isEmpty;
  }

  /** The way to a user, through any caller that is listening. */
  get askUser(): CallOptions["askUser"] {
    return [...this.#callers.values()].find(({ options }) => options?.askUser)?.options?.askUser;
  }

  /** When `review` must look again though the run has not changed. */
  get nextReviewAt(): number | undefined {
    let earliest: number | undefined;
    for (const { phase, patientUntil } of this.#callers.values()) {
      const isHeld = phase.is === "answered" && patientUntil !== undefined && patientUntil > this.#setting.clock.now();
      if (isHeld) earliest = Math.min(earliest ?? Infinity, patientUntil);
    }
    return earliest;
  }

  get(id: string): Caller | undefined {
    return this.#callers.get(id);
  }

  admit(id: string, input: Input, options: CallOptions): Promise<Answered> {
    const { clock, workflow } = this.#setting;
    const before = this.#desk.view();
    const same = this.slow.claim(input, before.run);
    if (same && !(same instanceof Caller)) return Promise.resolve({ ...same, before, after: before });

    const caller = same ?? new Caller(clock, id, input, before);
    this.#callers.set(caller.id, caller);
    const answered = caller.listen(options, {
      withinMs: options.answerWithinMs ?? workflow.limits.answerWithinMs,
      onTimeUp: () => this.#timeUp(caller),
      onCancel: () => this.#cancel(caller),
    });
    if (same) this.#reportListening(caller);
    else this.#desk.submit(caller);
    return answered;
  }

  take(effect: Effect & { type: "reply" | "await_turn" | "await_approval" }): void {
    const caller = this.#callers.get(effect.id);
    if (effect.type === "reply") this.#answer(caller, effect);
    else if (caller && effect.type === "await_approval") this.#awaitApproval(caller, effect);
    else if (caller && effect.type === "await_turn") this.#awaitTurn(caller, effect);
  }

  /** Lets go on whoever no longer has to wait. Replies go first, so that each shows the run as its own call left it. */
  review(): void {
    if (!this.#callers.size) return;
    const { run } = this.#desk.view();
    let nextInTurn: Caller | undefined;
    for (const caller of this.#callers.values()) {
      const { phase } = caller;
      this.#reportListening(caller);
      if (phase.is === "answered") {
        if (!this.#isHeld(caller, phase.effect)) this.#deliver(caller, phase.effect.reply);
      } else if (phase.is === "awaiting_approval") {
        const { status, isSuperseded } = run.approvals.find(({ id }) => id === phase.approval) ?? {};
        // Else one call would ask, and notify, again and again for as long as it waits.
        if (status === "expired" || isSuperseded) caller.losePatience();
        if (status !== "pending" || run.frozen !== undefined) this.#resubmit(caller);
      } else if (phase.is === "awaiting_turn" && phase.since !== run) {
        nextInTurn ??= caller;
      }
    }
    if (nextInTurn && !isBusy(run)) this.#resubmit(nextInTurn);
  }

  /** Makes the run hold a write's reply exactly when its caller did not get it. */
  reconcile({ write, kept = false }: ReplyEffect, { heard }: { heard: boolean }): void {
    if (write && kept === heard) this.#desk.amend({ type: heard ? "heard" : "unheard", write });
  }

  fail(id: string, error: unknown): void {
    const caller = this.#callers.get(id);
    caller?.reject(error);
    if (caller) this.#remove(caller);
  }

  /** The job's write is going out. Its caller may have cancelled while the intent was being committed. */
  writing({ id, origin, unheard }: Job): void {
    const caller = this.#callers.get(id);
    if (caller) caller.hasWritten = true;
    else if (origin === "caller" && !unheard) this.#desk.amend({ type: "listening", id, isListening: false });
  }

  /** The job's answer could not be recorded. A write's caller must not take that for a write that did not happen. */
  unrecorded({ id, tool, writes }: Job, error: unknown): void {
    const text = `${tool} was sent, but its answer could not be recorded. Do not repeat it. ${messageOf(error)}`;
    const caller = this.get(id);
    // A minion is ended instead, since only a fresh one is given the result of a write that it repeats.
    if (writes && caller?.hasWritten && !caller.isMinions)
      this.take({ type: "reply", id, reply: textReply("failure", "in_doubt", text) });
    else this.fail(id, error);
    this.review();
  }

  /** The client has gone. What it had not got under way is dropped, and a write's result is kept for its return. */
  leave(client: object | undefined): void {
    for (const caller of this.#callers.values()) {
      if (caller.isMinions || (client && caller.options?.client !== client)) continue;
      // A script's input ends before its write goes out, and it still reads the answer.
      const readsOn = client && caller.options?.isPiped && !caller.hasWritten;
      if (!readsOn) caller.leave();
      this.#reportListening(caller);
      if (caller.phase.is === "awaiting_turn" || caller.phase.is === "awaiting_approval") this.#cancel(caller);
    }
  }

  /** Ends every call but those that wait for a write of their own. */
  cancelAll(): void {
    this.leave(undefined);
    for (const caller of this.#callers.values()) {
      if (caller.phase.is === "answered") this.#deliver(caller, caller.phase.effect.reply);
      else if (!caller.hasWritten) this.#cancel(caller);
    }
    this.slow.clear();
  }

  /** What is left of these calls is for the next process to do. */
  dismissAll(): void {
    for (const caller of this.#callers.values()) this.#deliver(caller, WORKING);
  }

  #answer(caller: Caller | undefined, effect: ReplyEffect): void {
    // A second reply comes of an answer that another had overtaken.
    if (caller?.phase.is === "answered") return;
    if (caller?.options) {
      caller.enter({ is: "answered", effect });
      return;
    }
    this.reconcile(effect, { heard: false });
    if (caller) this.#remove(caller, effect);
  }

  /** Tells the run without delay who listens for a write, since a client that has left may be in another run soon. */
  #reportListening(caller: Caller): void {
    const { id, phase, isHeard } = caller;
    if (phase.is === "answered" && phase.effect.write && !phase.effect.kept && !isHeard) {
      this.reconcile(phase.effect, { heard: false });
      caller.enter({ is: "answered", effect: { ...phase.effect, kept: true } });
    } else if (phase.is === "judging" && caller.hasWritten && !caller.isMinions && caller.isKnownHeard !== isHeard) {
      caller.isKnownHeard = isHeard;
      this.#desk.amend({ type: "listening", id, isListening: isHeard });
    }
  }

  #awaitTurn(caller: Caller, { isRepeat = false, isElsewhere }: AwaitTurnEffect): void {
    const { clock } = this.#setting;
    const stopWaiting = isElsewhere ? clock.after(OTHER_RUN_CHECK_MS, () => this.#resubmit(caller)) : undefined;
    caller.enter({ is: "awaiting_turn", since: this.#desk.view().run, stopWaiting });
    caller.isRepeat ||= isRepeat;
    if (caller.isRepeat && !caller.options) this.#remove(caller);
    else if (isElsewhere && !caller.isHeard) this.#cancel(caller);
  }

  #awaitApproval(caller: Caller, { approval, waitMs }: { approval: string; waitMs: number }): void {
    const stopWaiting = this.#setting.clock.after(caller.patienceLeftMs(waitMs), () => {
      caller.losePatience();
      this.#resubmit(caller);
    });
    caller.enter({ is: "awaiting_approval", approval, stopWaiting });
  }

  #isHeld(caller: Caller, { isPlain }: ReplyEffect): boolean {
    const { type } = caller.input;
    if (this.#setting.isClosing || caller.isMinions || (isPlain && type === "call")) return false;
    const { run } = this.#desk.view();
    if (hasStepsUnderWay(run) || (hasMinionsAtWork(run) && type !== "rollback")) return true;
    const waitMs = this.#desk.userWaitMs();
    return waitMs > 0 && caller.patienceLeftMs(waitMs) > 0;
  }

  #resubmit(caller: Caller): void {
    caller.enter({ is: "judging" });
    this.#desk.submit(caller);
  }

  #timeUp(caller: Caller): void {
    const { phase, input } = caller;
    // A status request and a repeat have no work of their own to go on with.
    if (input.type === "tick" || (caller.isRepeat && phase.is === "awaiting_turn")) this.#deliver(caller, WORKING);
    // A call that is done says so, though the steps after it are not.
    else if (phase.is === "answered") this.#deliver(caller, phase.effect.reply);
    else this.#letGoOn(caller, WORKING);
  }

  #cancel(caller: Caller): void {
    if (caller.hasWritten && caller.phase.is === "judging") {
      this.#letGoOn(caller, CANCELLED);
      return;
    }
    this.#desk.abortReads(caller.id);
    this.#deliver(caller, CANCELLED);
  }

  #letGoOn(caller: Caller, reply: Reply): void {
    this.slow.leave(caller);
    caller.tell(reply, this.#desk.view());
    this.#reportListening(caller);
  }

  #deliver(caller: Caller, reply: Reply): void {
    const { phase, isHeard } = caller;
    if (phase.is === "answered") this.reconcile(phase.effect, { heard: isHeard && reply === phase.effect.reply });
    caller.tell(reply, this.#desk.view());
    this.#remove(caller);
  }

  #remove(caller: Caller, unheard?: ReplyEffect): void {
    this.slow.finish(caller, unheard);
    caller.enter({ is: "judging" });
    this.#callers.delete(caller.id);
    if (this.isEmpty) this.#desk.onQuiet();
  }
}
