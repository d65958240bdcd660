import type { Clock } from "../common/clock.js";
import { PausableTimer } from "../common/pausable-timer.js";
import type { Input, Reply, ReplyEffect, Run } from "../states/index.js";
import type { Answered, CallOptions } from "./call-options.js";
import type { RunView } from "./view.js";

/** A wait for a person ends this far into the caller's time, so that the caller can still be told what is pending. */
const SHARE_OF_TIME_FOR_WAITING = 0.9;

/** The request that waits for a call's reply. When it gives up, the same call made again can take its place. */
interface Listener {
  readonly options: CallOptions;
  /** Runs out when the request must have an answer. */
  readonly timer: PausableTimer;
  /** Whether its client has gone, so that a reply may never be read. */
  isDisconnected: boolean;
  resolve(answered: Answered): void;
  reject(error: unknown): void;
  stopWatching(): void;
}

type Phase =
  /** At the gate, or at an upstream. */
  | { readonly is: "running" }
  /** `since` is the run as it was when the wait began. */
  | { readonly is: "awaiting_turn"; readonly since?: Run; readonly stopTimer?: () => void }
  | { readonly is: "awaiting_approval"; readonly approval: string; readonly stopTimer: () => void }
  /** The reply is known, and held until the steps that it led to are done. */
  | { readonly is: "answered"; readonly effect: ReplyEffect };

/** A call that this process has taken and not yet answered, and the request that listens for its reply. */
export class PendingCall {
  readonly id: string;
  /** The run when the call arrived. */
  readonly before: RunView;
  /** Whether a write has gone out for it, after which it can't be cancelled, unless it is a command. */
  hasWritten = false;
  /** Set once a confined command has gone out for it, with the run's `edits` at that time. */
  command: { readonly edits: number | undefined } | undefined;
  /** Whether it asks for a write that an earlier call has made, and so must not go on with nobody listening. */
  isRepeat = false;
  /** What the run was last told of `isListening`, while the write was under way. */
  reportedListening = true;
  phase: Phase = { is: "running" };
  /** When it stops waiting for a person, once it has begun to. */
  waitsUntil: number | undefined;
  readonly #clock: Clock;
  #input: Input;
  #listener: Listener | undefined;

  constructor(clock: Clock, id: string, input: Input, before: RunView) {
    this.#clock = clock;
    this.id = id;
    this.#input = input;
    this.before = before;
  }

  /** The input for the gate, which also says whether anybody listens now. */
  get input(): Input {
    return this.#input.type === "call" && !this.isListening ? { ...this.#input, unheard: true } : this.#input;
  }

  /** The options of the request that waits for the reply. Undefined when none does. */
  get options(): CallOptions | undefined {
    return this.#listener?.options;
  }

  get isListening(): boolean {
    return this.#listener?.isDisconnected === false;
  }

  get isFromMinion(): boolean {
    return this.#input.type === "call" && this.#input.minion !== undefined;
  }

  enter(phase: Phase): void {
    if ("stopTimer" in this.phase) this.phase.stopTimer?.();
    this.phase = phase;
  }

  listen(options: CallOptions, withinMs: number, on: { timeUp(): void; cancel(): void }): Promise<Answered> {
    const { signal } = options;
    return new Promise((resolve, reject) => {
      const timer = new PausableTimer(this.#clock, withinMs, on.timeUp);
      const stopWatching = () => {
        timer.stop();
        signal?.removeEventListener("abort", on.cancel);
      };
      this.#listener = { options, timer, isDisconnected: false, resolve, reject, stopWatching };
      if (signal?.aborted) on.cancel();
      else signal?.addEventListener("abort", on.cancel);
    });
  }

  /** Keeps the request open while its user answers a server. Returns the function that ends the pause. */
  pauseTimer(): () => void {
    return this.#listener?.timer.pause() ?? (() => {});
  }

  disconnect(): void {
    if (this.#listener) this.#listener.isDisconnected = true;
  }

  /** How much longer it waits for a person. The first time of asking starts the wait. */
  waitLeftMs(waitMs: number): number {
    const now = this.#clock.now();
    const timeLeftMs = this.#listener ? this.#listener.timer.leftMs * SHARE_OF_TIME_FOR_WAITING : 0;
    this.waitsUntil ??= now + Math.min(waitMs, timeLeftMs);
    return this.waitsUntil - now;
  }

  /** From now on the gate answers that an approval is pending, and no longer has the call wait for it. */
  stopWaitingForApproval(): void {
    if (this.#input.type === "call") this.#input = { ...this.#input, patient: false };
  }

  /** Answers the request that is listening. The call itself may go on. */
  respond(reply: Reply, after: RunView): void {
    const isPlain = this.phase.is === "answered" && this.phase.effect.isPlain === true;
    this.#takeListener()?.resolve({ reply, before: this.before, after, isPlain });
  }

  reject(error: unknown): void {
    this.#takeListener()?.reject(error);
  }

  #takeListener(): Listener | undefined {
    const listener = this.#listener;
    this.#listener = undefined;
    listener?.stopWatching();
    return listener;
  }
}
