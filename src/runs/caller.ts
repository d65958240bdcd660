import type { Clock } from "../common/clock.js";
import type { Input, Reply, ReplyEffect, Run } from "../states/index.js";
import type { Answered, CallOptions } from "./call-options.js";
import type { RunView } from "./view.js";

/** A wait for a person ends this far into the caller's time, so that it can still be told what is pending. */
const SHARE_OF_TIME_FOR_WAITING = 0.9;

/** One request that waits for a caller's reply. When it gives up, the same call made again can take its place. */
interface Listener {
  readonly options: CallOptions;
  readonly deadline: number;
  /** Whether its client has gone, so that a reply may never be read. */
  hasLeft: boolean;
  resolve(answered: Answered): void;
  reject(error: unknown): void;
  stopWatching(): void;
}

interface Watch {
  readonly withinMs: number;
  onTimeUp(): void;
  onCancel(): void;
}

type Phase =
  | { readonly is: "judging" }
  /** `since` is the run that it was told to wait on. */
  | { readonly is: "awaiting_turn"; readonly since: Run; readonly stopWaiting?: () => void }
  | { readonly is: "awaiting_approval"; readonly approval: string; readonly stopWaiting: () => void }
  /** The reply is known, and held until the steps that it led to are done. */
  | { readonly is: "answered"; readonly effect: ReplyEffect };

/** A call that this process has taken and not yet answered, and whoever listens for its reply. */
export class Caller {
  readonly id: string;
  /** The run when the call arrived. */
  readonly before: RunView;
  /** Whether a write has gone out for it, which can no longer be called off. */
  hasWritten = false;
  /** Whether it asks for a write that an earlier call has made, and so must not go on with nobody listening. */
  isRepeat = false;
  /** What the run was last told of `isHeard`, while the write was under way. */
  isKnownHeard = true;
  readonly #clock: Clock;
  #input: Input;
  #phase: Phase = { is: "judging" };
  #listener: Listener | undefined;
  #patientUntil: number | undefined;

  constructor(clock: Clock, id: string, input: Input, before: RunView) {
    this.#clock = clock;
    this.id = id;
    this.#input = input;
    this.before = before;
  }

  /** What the gate is to judge, as things stand now. */
  get input(): Input {
    return this.#input.type === "call" && !this.isHeard ? { ...this.#input, unheard: true } : this.#input;
  }

  get phase(): Phase {
    return this.#phase;
  }

  /** Those of the request that is listening, if one is. */
  get options(): CallOptions | undefined {
    return this.#listener?.options;
  }

  get isHeard(): boolean {
    return this.#listener?.hasLeft === false;
  }

  get isMinions(): boolean {
    return this.#input.type === "call" && this.#input.minion !== undefined;
  }

  /** Until when it waits for a person, once it has begun to. */
  get patientUntil(): number | undefined {
    return this.#patientUntil;
  }

  enter(phase: Phase): void {
    if ("stopWaiting" in this.#phase) this.#phase.stopWaiting?.();
    this.#phase = phase;
  }

  listen(options: CallOptions, { withinMs, onTimeUp, onCancel }: Watch): Promise<Answered> {
    const { signal } = options;
    return new Promise((resolve, reject) => {
      const stopTimer = withinMs === Infinity ? undefined : this.#clock.after(withinMs, onTimeUp);
      const stopWatching = () => {
        stopTimer?.();
        signal?.removeEventListener("abort", onCancel);
      };
      const deadline = this.#clock.now() + withinMs;
      this.#listener = { options, deadline, hasLeft: false, resolve, reject, stopWatching };
      if (signal?.aborted) onCancel();
      else signal?.addEventListener("abort", onCancel);
    });
  }

  leave(): void {
    if (this.#listener) this.#listener.hasLeft = true;
  }

  /** How much longer it waits for a person. The first time of asking starts the wait. */
  patienceLeftMs(waitMs: number): number {
    const now = this.#clock.now();
    const timeLeftMs = this.#listener ? (this.#listener.deadline - now) * SHARE_OF_TIME_FOR_WAITING : 0;
    this.#patientUntil ??= now + Math.min(waitMs, timeLeftMs);
    return this.#patientUntil - now;
  }

  losePatience(): void {
    if (this.#input.type === "call") this.#input = { ...this.#input, patient: false };
  }

  /** Answers the request that is listening. The call itself may go on. */
  tell(reply: Reply, after: RunView): void {
    const isPlain = this.#phase.is === "answered" && this.#phase.effect.isPlain === true;
    this.#hangUp()?.resolve({ reply, before: this.before, after, isPlain });
  }

  reject(error: unknown): void {
    this.#hangUp()?.reject(error);
  }

  #hangUp(): Listener | undefined {
    const listener = this.#listener;
    this.#listener = undefined;
    listener?.stopWatching();
    return listener;
  }
}
