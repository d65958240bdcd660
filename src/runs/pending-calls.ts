import { Cancellation } from "../common/cancellation.js";
import { messageOf } from "../common/errors.js";
import {
  type AwaitTurnEffect,
  type Effect,
  hasMinionsAtWork,
  hasStepsUnderWay,
  type Input,
  isBusy,
  type Job,
  type LookUpEffect,
  type Reply,
  type ReplyEffect,
  type SendEffect,
  textReply,
  WORKING,
} from "../states/index.js";
import { isCommand } from "../workflow/shell.js";
import type { Answered, CallerLink, CallOptions } from "./call-options.js";
import { callerOf } from "./caller.js";
import type { Context } from "./context.js";
import type { ActorRef } from "./messages.js";
import { PendingCall } from "./pending-call.js";
import { SlowCalls } from "./slow-calls.js";

const CANCELLED = textReply("failure", "cancelled", "The call was cancelled.");
const UP_TO_DATE = textReply("success", undefined, "");
const OTHER_RUN_CHECK_MS = 200;

/** The calls of one run that wait in this process: for their turn, for a person, for a tool or for the steps after. */
export class PendingCalls {
  readonly #context: Context;
  readonly #actor: ActorRef;
  /** In order of arrival. */
  readonly #calls = new Map<string, PendingCall>();
  readonly #slow: SlowCalls;
  readonly #closing = new Cancellation();

  constructor(context: Context, actor: ActorRef) {
    this.#context = context;
    this.#actor = actor;
    this.#slow = new SlowCalls(context.clock, actor);
  }

  get isEmpty(): boolean {
    return this.#calls.size === 0 && this.#slow.isEmpty;
  }

  get notes(): string[] {
    return this.#slow.notes;
  }

  /** A way to put a question to a user, through any request that is waiting. */
  get askUser(): CallOptions["askUser"] {
    return [...this.#calls.values()].find(({ options }) => options?.askUser)?.options?.askUser;
  }

  /** When the first reply that is held for a user's answer must go out, though the run has not changed. */
  get nextResumeAt(): number {
    let earliest = Infinity;
    for (const { phase, waitsUntil = 0 } of this.#calls.values()) {
      if (phase.is === "answered" && waitsUntil > this.#context.clock.now()) earliest = Math.min(earliest, waitsUntil);
    }
    return earliest;
  }

  get(id: string): PendingCall | undefined {
    return this.#calls.get(id);
  }

  /** Progress goes to whoever listens when it comes, who may have joined the call since it was sent. */
  linkTo(effect: SendEffect | LookUpEffect): CallerLink {
    const { id } = effect.job;
    const caller = callerOf(effect, {
      context: this.#context,
      actor: this.#actor,
      calls: this.#calls,
      closing: this.#closing,
    });
    const { meta, onProgress } = this.get(id)?.options ?? {};
    return { meta, caller, onProgress: onProgress && ((progress) => this.get(id)?.options?.onProgress?.(progress)) };
  }

  /** Takes a new call, or joins the same call if it is still going on with nobody listening. */
  add(id: string, input: Input, options: CallOptions): Promise<Answered> {
    const { clock, workflow } = this.#context;
    const before = this.#actor.view;
    const same = this.#slow.claim(input, before.run);
    if (same && !(same instanceof PendingCall)) return Promise.resolve({ ...same, before, after: before });

    const call = same ?? new PendingCall(clock, id, input, before);
    this.#calls.set(call.id, call);
    const answered = call.listen(options, options.answerWithinMs ?? workflow.limits.answerWithinMs, {
      timeUp: () => this.#timeUp(call),
      cancel: () => this.#cancel(call),
    });
    if (same) this.#reportListening(call);
    else this.#submit(call);
    return answered;
  }

  handle(effect: Effect & { type: "reply" | "await_turn" | "await_approval" }): void {
    const call = this.get(effect.id);
    if (effect.type === "reply") this.#answer(call, effect);
    else if (call && effect.type === "await_approval") this.#awaitApproval(call, effect);
    else if (call && effect.type === "await_turn") this.#awaitTurn(call, effect);
  }

  /** The gate gives no reply to a status request, which is answered once its input has been applied. */
  answerIfStatus(id: string): void {
    if (this.get(id)?.input.type === "tick") this.handle({ type: "reply", id, reply: UP_TO_DATE });
  }

  /**
   * Resumes the calls whose turn, approval or answer has come. Replies go first, so that each shows the run as its own
   * call left it. `stepWaitMs` is how long a reply may be held while a user is asked to approve a step.
   */
  resume(stepWaitMs: number): void {
    if (!this.#calls.size) return;
    const { run } = this.#actor.view;
    let nextInTurn: PendingCall | undefined;
    for (const call of this.#calls.values()) {
      const { phase } = call;
      this.#reportListening(call);
      if (phase.is === "answered") {
        if (!this.#holdsReply(call, phase.effect, stepWaitMs)) this.#finish(call, phase.effect.reply);
      } else if (phase.is === "awaiting_approval") {
        const { status, isSuperseded } = run.approvals.find(({ id }) => id === phase.approval) ?? {};
        // Otherwise the call would ask for a new approval, and notify, again and again for as long as it waits.
        if (status === "expired" || isSuperseded) call.stopWaitingForApproval();
        if (status !== "pending" || run.frozen !== undefined) this.#submit(call);
      } else if (phase.is === "awaiting_turn" && phase.since !== run) {
        nextInTurn ??= call;
      }
    }
    if (nextInTurn && !isBusy(run)) this.#submit(nextInTurn);
  }

  /** Lets the calls that wait for their turn try again, though the run may not have changed since they began to wait. */
  freeTurn(): void {
    for (const call of this.#calls.values()) {
      if (call.phase.is === "awaiting_turn") call.enter({ is: "awaiting_turn" });
    }
  }

  /** Makes the run keep a write's reply exactly when its caller did not get it. */
  reconcile({ write, kept = false }: ReplyEffect, { heard }: { heard: boolean }): void {
    if (write && kept === heard) this.#amend({ type: heard ? "heard" : "unheard", write });
  }

  fail(id: string, error: unknown): void {
    const call = this.get(id);
    call?.reject(error);
    if (call) this.#remove(call);
  }

  /** The job's call is going out. A write's caller may have cancelled while the intent was being committed. */
  markSent({ id, use, writes, origin, unheard }: Job): void {
    const call = this.get(id);
    if (call && isCommand(this.#context.workflow, use)) call.command = { edits: this.#actor.view.run.edits };
    if (!writes) return;
    if (call) call.hasWritten = true;
    else if (origin === "caller" && !unheard) this.#amend({ type: "listening", id, isListening: false });
  }

  /** The job's answer could not be recorded. A write's caller must not take that for a write that did not happen. */
  failUnrecorded({ id, tool, writes }: Job, error: unknown): void {
    const text = `${tool} was sent, but its answer could not be recorded. Do not repeat it. ${messageOf(error)}`;
    const call = this.get(id);
    // A minion is ended instead, since only a fresh one is given the result of a write that it repeats.
    if (!writes || !call?.hasWritten || call.isFromMinion) this.fail(id, error);
    else this.#answer(call, { type: "reply", id, reply: textReply("failure", "in_doubt", text) });
  }

  /** A client has gone, or all have. Calls that wait to start are dropped, and a write's result is kept for a return. */
  disconnect(client: object | undefined): void {
    for (const call of this.#calls.values()) {
      if (call.isFromMinion || (client && call.options?.client !== client)) continue;
      // A script that pipes its requests in ends its input before its write goes out, and still reads the answer.
      const isStillReading = client && call.options?.isPiped && !call.hasWritten;
      if (!isStillReading) call.disconnect();
      this.#reportListening(call);
      if (call.phase.is === "awaiting_turn" || call.phase.is === "awaiting_approval") this.#cancel(call);
    }
  }

  cancelAllButWrites(): void {
    this.disconnect(undefined);
    this.#closing.abort();
    for (const call of this.#calls.values()) {
      if (call.phase.is === "answered") this.#finish(call, call.phase.effect.reply);
      else if (!call.hasWritten) this.#cancel(call);
    }
    this.#slow.clear();
  }

  /** For the end of a shutdown: what is left of these calls is for the next process to do. */
  answerAllAsWorking(): void {
    for (const call of this.#calls.values()) this.#finish(call, WORKING);
  }

  #submit(call: PendingCall): void {
    call.enter({ is: "running" });
    this.#actor.tell({ type: "call_ready", id: call.id });
  }

  #amend(input: Input): void {
    this.#actor.tell({ type: "amendment", input });
  }

  #answer(call: PendingCall | undefined, effect: ReplyEffect): void {
    // A call can get a second reply, when an answer is recorded late. The first one stands.
    if (call?.phase.is === "answered") return;
    if (call?.options) {
      call.enter({ is: "answered", effect });
      return;
    }
    this.reconcile(effect, { heard: false });
    if (call) this.#remove(call, effect);
  }

  /** Tells the run at once whether anybody listens for a write, since a client that left may soon be in another run. */
  #reportListening(call: PendingCall): void {
    const { id, phase, isListening } = call;
    if (phase.is === "answered" && phase.effect.write && !phase.effect.kept && !isListening) {
      this.reconcile(phase.effect, { heard: false });
      call.enter({ is: "answered", effect: { ...phase.effect, kept: true } });
    } else if (
      phase.is === "running" &&
      call.hasWritten &&
      !call.isFromMinion &&
      call.reportedListening !== isListening
    ) {
      call.reportedListening = isListening;
      this.#amend({ type: "listening", id, isListening });
    }
  }

  #awaitTurn(call: PendingCall, { isRepeat = false, isElsewhere }: AwaitTurnEffect): void {
    // No change of this run will say when a call in another run is over, so that wait is polled.
    const stopTimer = isElsewhere ? this.#context.clock.after(OTHER_RUN_CHECK_MS, () => this.#submit(call)) : undefined;
    call.enter({ is: "awaiting_turn", since: this.#actor.view.run, stopTimer });
    call.isRepeat ||= isRepeat;
    if (call.isRepeat && !call.options) this.#remove(call);
    else if (isElsewhere && !call.isListening) this.#cancel(call);
  }

  #awaitApproval(call: PendingCall, { approval, waitMs }: { approval: string; waitMs: number }): void {
    const stopTimer = this.#context.clock.after(call.waitLeftMs(waitMs), () => {
      call.stopWaitingForApproval();
      this.#submit(call);
    });
    call.enter({ is: "awaiting_approval", approval, stopTimer });
  }

  /** Whether a reply waits for the run's steps and minions, so that it can show the caller where they led. */
  #holdsReply(call: PendingCall, { isPlain }: ReplyEffect, stepWaitMs: number): boolean {
    const { type } = call.input;
    if (this.#context.isClosing || call.isFromMinion || (isPlain && type === "call")) return false;
    const { run } = this.#actor.view;
    if (this.#actor.isWaitingForServer) return true;
    if (hasStepsUnderWay(run) || (hasMinionsAtWork(run) && type !== "rollback")) return true;
    return stepWaitMs > 0 && call.waitLeftMs(stepWaitMs) > 0;
  }

  #timeUp(call: PendingCall): void {
    const { phase, input } = call;
    // A status request and a repeat have no work of their own to go on with.
    if (input.type === "tick" || (call.isRepeat && phase.is === "awaiting_turn")) this.#finish(call, WORKING);
    // A call that is done says so, though the steps after it are not.
    else if (phase.is === "answered") this.#finish(call, phase.effect.reply);
    else this.#continueInBackground(call, WORKING);
  }

  #cancel(call: PendingCall): void {
    if (call.hasWritten && !call.command && call.phase.is === "running") {
      this.#continueInBackground(call, CANCELLED);
      return;
    }
    this.#actor.tell({ type: "call_cancelled", id: call.id });
    this.#finish(call, CANCELLED);
  }

  #continueInBackground(call: PendingCall, reply: Reply): void {
    this.#slow.add(call);
    call.respond(reply, this.#actor.view);
    this.#reportListening(call);
  }

  #finish(call: PendingCall, reply: Reply): void {
    const { phase, isListening } = call;
    if (phase.is === "answered") this.reconcile(phase.effect, { heard: isListening && reply === phase.effect.reply });
    call.respond(reply, this.#actor.view);
    this.#remove(call);
  }

  #remove(call: PendingCall, undelivered?: ReplyEffect): void {
    this.#slow.finish(call, undelivered);
    call.enter({ is: "running" });
    this.#calls.delete(call.id);
    if (this.isEmpty) this.#actor.tell({ type: "calls_drained" });
  }
}
