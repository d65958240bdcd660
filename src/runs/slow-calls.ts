import type { Clock } from "../common/clock.js";
import { nestsDeeperThan } from "../common/json.js";
import { LIMITS } from "../common/limits.js";
import { type Input, type Reply, type ReplyEffect, type Run, requestKey } from "../states/index.js";
import type { ActorRef } from "./messages.js";
import type { PendingCall } from "./pending-call.js";

const KEPT_FOR_MS = 10 * 60_000;
const MOST_KEPT = 16;

interface Finished {
  readonly tool: string;
  readonly reply: Reply;
  readonly isPlain: boolean;
  /** The run when the call arrived. */
  readonly asked: Run;
  readonly command: PendingCall["command"];
  readonly stopKeeping: () => void;
}

/**
 * The calls that go on with nobody listening, so that the same call made again can join them. A finished read waits
 * here for a while; a finished write waits in the run itself.
 */
export class SlowCalls {
  readonly #clock: Clock;
  readonly #working = new Map<string, PendingCall>();
  readonly #finished = new Map<string, Finished>();
  readonly #actor: ActorRef;

  constructor(clock: Clock, actor: ActorRef) {
    this.#clock = clock;
    this.#actor = actor;
  }

  get isEmpty(): boolean {
    return this.#working.size + this.#finished.size === 0;
  }

  /** For the briefing. */
  get notes(): string[] {
    return [
      ...[...this.#working.values()].map(({ input }) => `Still working: ${toolOf(input)}.`),
      ...[...this.#finished.values()].map(
        ({ tool, reply }) =>
          `The slow call ${tool} ended in ${reply.outcome}. Make the same call again for its result.`,
      ),
    ];
  }

  add(call: PendingCall): void {
    const key = joinKey(call.input);
    if (key !== undefined && !this.#working.has(key)) this.#working.set(key, call);
  }

  /** `undelivered` is the reply, when nobody was there to take it. */
  finish(call: PendingCall, undelivered: ReplyEffect | undefined): void {
    const key = this.#working.size ? joinKey(call.input) : undefined;
    if (key === undefined || this.#working.get(key) !== call) return;
    this.#working.delete(key);
    if (!undelivered || undelivered.write || call.hasWritten) return;
    const { reply, isPlain = false } = undelivered;
    if (reply.outcome !== "success" && reply.outcome !== "failure") return;
    const stopKeeping = this.#clock.after(KEPT_FOR_MS, () => {
      this.#forget(key);
      this.#actor.tell({ type: "calls_drained" });
    });
    this.#finished.set(key, {
      tool: toolOf(call.input),
      reply,
      isPlain,
      asked: call.before.run,
      command: call.command,
      stopKeeping,
    });
    const [oldest = key] = this.#finished.keys();
    if (this.#finished.size > MOST_KEPT) this.#forget(oldest);
  }

  /** The same call, if it is still working or finished with nobody listening. Either can be claimed once. */
  claim(input: Input, run: Run): PendingCall | { reply: Reply; isPlain: boolean } | undefined {
    const key = this.isEmpty ? undefined : joinKey(input);
    if (key === undefined) return undefined;
    const working = this.#working.get(key);
    const finished = this.#finished.get(key);
    this.#working.delete(key);
    this.#forget(key);
    const { command } = working ?? finished ?? {};
    // The command saw the files as they were before an edit. One that writes has the turn, so no edit gets past it.
    if (command && command.edits !== run.edits && !working?.hasWritten) return undefined;
    if (working || !finished) return working;
    const { reply, isPlain, asked } = finished;
    return isPlain && hasChanged(asked, run) ? undefined : { reply, isPlain };
  }

  clear(): void {
    for (const key of this.#finished.keys()) this.#forget(key);
  }

  #forget(key: string): void {
    this.#finished.get(key)?.stopKeeping();
    this.#finished.delete(key);
  }
}

/** Equal for the same call made again. Undefined for what can't be joined. */
function joinKey(input: Input): string | undefined {
  if (input.type !== "call" || input.minion !== undefined) return undefined;
  if (nestsDeeperThan(input.arguments, LIMITS.argumentDepth)) return undefined;
  return requestKey(input.tool, { actor: input.actor, arguments: input.arguments });
}

/** After a write, a move or a freeze, a plain read's result may be out of date, or its tool no longer on offer. */
function hasChanged(before: Run, after: Run): boolean {
  return (["active", "vars", "lastWrite", "frozen", "ended"] as const).some((part) => before[part] !== after[part]);
}

function toolOf(input: Input): string {
  return input.type === "call" ? input.tool : input.type;
}
