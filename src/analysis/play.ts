import { type Json, toText } from "../common/json.js";
import {
  type Advance,
  advance,
  type Effect,
  type Gate,
  type Input,
  type Job,
  mergeMarks,
  nextDeadline,
  type Reply,
  type Request,
  type Run,
  type RunEvent,
  type Snapshot,
  textResult,
} from "../states/index.js";
import type { Answer } from "../workflow/index.js";
import { commitSpending } from "./spending.js";

/** Stands in for the upstreams. */
export interface StandIn {
  send(request: Request, job: Job): Answer;
  lookUp(request: Request, job: Job): Answer;
  /** When its last answer came, if calls take time. */
  readonly answeredAt?: number;
}

/** All that followed from one input. */
export interface Played {
  readonly run: Run;
  readonly events: readonly RunEvent[];
  /** What the caller was told, if there was one. */
  readonly reply?: Reply;
}

/** Gives the gate one input, and answers in memory every call that it leads to. */
export function play(snapshot: Snapshot, input: Input, standIn: StandIn): Played {
  return playOn(snapshot, advance(snapshot, input), standIn);
}

/** The one conversation of a run that is played without a ledger. */
export const CONVERSATION = "played";

/** A gate to which the run's conversation has these marks, as if another run had changed them. */
export function withConversationMarks(gate: Gate, marks: readonly string[]): Gate {
  return { ...gate, conversationMarks: () => mergeMarks(marks) };
}

export function conversationMarksOf({ conversations }: Run): string[] {
  return conversations?.[0]?.marks ?? [];
}

/** Plays inputs that come at one instant, in order. */
export function playAll(snapshot: Snapshot, inputs: readonly Input[], standIn: StandIn): Played {
  let played: Played = { run: snapshot.run, events: [] };
  for (const input of inputs) {
    const next = play({ ...snapshot, run: played.run }, input, standIn);
    played = { ...next, events: [...played.events, ...next.events] };
  }
  return played;
}

/** Goes on from a step that was taken already, such as `begin`. */
export function playOn({ gate, now }: Omit<Snapshot, "run">, first: Advance, standIn: StandIn): Played {
  let { run } = first;
  commitSpending(gate, first.quotaChanges);
  let reply: Reply | undefined;
  const events = [...first.events];
  // The loop also reaches the effects that are added on the way.
  const effects = [...first.effects];
  const aborted = new Set<string>();
  for (const effect of effects) {
    if (effect.type === "reply") reply = effect.reply;
    const isAnswered = effect.type === "send" || effect.type === "look_up";
    const input = isAnswered && !aborted.has(effect.job.id) ? answerTo(effect, standIn) : undefined;
    if (!input) continue;
    const next = advance({ gate, run, now: Math.max(now, standIn.answeredAt ?? now) }, input);
    run = next.run;
    commitSpending(gate, next.quotaChanges);
    events.push(...next.events);
    effects.push(...next.effects);
    for (const later of next.effects) if (later.type === "abort") aborted.add(later.id);
  }
  return { run, events, reply };
}

function answerTo(effect: Effect & { type: "send" | "look_up" }, standIn: StandIn): Input {
  const { job } = effect;
  if (effect.type === "send") {
    return { type: "answer", job, index: effect.index, answer: standIn.send(effect.request, job) };
  }
  const answers = effect.requests.map((request) => ({ ...request, answer: standIn.lookUp(request, job) }));
  return { type: "looked_up", job, answers };
}

/** Lets time pass until `until`. Each deadline on the way is met at its own time, as under a daemon. */
export function playUntil({ gate, run, now }: Snapshot, until: number, standIn: StandIn): Played {
  const events: RunEvent[] = [];
  let snapshot = { gate, run, now };
  for (;;) {
    const deadline = nextDeadline(gate.workflow, snapshot.run) ?? Infinity;
    if (deadline > until) break;
    const then = Math.max(deadline, snapshot.now);
    const played = play({ ...snapshot, now: then }, { type: "tick" }, standIn);
    events.push(...played.events);
    if (played.run === snapshot.run) break;
    snapshot = { gate, run: played.run, now: then };
  }
  return { run: snapshot.run, events };
}

/** The answer of a tool that returned `value`: a text as it is, and anything else as JSON. */
export function answerWith(value: Json, { isError = false } = {}): Answer {
  const { content } = textResult(toText(value));
  return { kind: "result", result: { content, isError } };
}

/** A minion's answer without a tool call, by which it says that it is done. */
export function minionFinishes(minion: string): Input {
  const answer = { text: "Done.", calls: [], inputTokens: 0, outputTokens: 0, durationMs: 0 };
  return { type: "minion_answered", minion, answer };
}
