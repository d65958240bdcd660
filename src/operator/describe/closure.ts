import type { Closure } from "../types.js";
import type { Tone } from "./summary.js";

interface Wording {
  readonly tone: Tone;
  readonly words: string;
  /** Whether the words are about the run. Those about the item can follow "Already". */
  readonly isOfRun?: true;
}

const WORDINGS: Readonly<Record<Closure["outcome"], Wording>> = {
  approved: { tone: "good", words: "approved" },
  denied: { tone: "bad", words: "denied" },
  expired: { tone: "neutral", words: "expired" },
  withdrawn: { tone: "neutral", words: "withdrawn" },
  superseded: { tone: "neutral", words: "withdrawn, as its message has changed" },
  done: { tone: "good", words: "settled as done" },
  not_done: { tone: "neutral", words: "settled as not done" },
  resumed: { tone: "good", words: "resumed" },
  moved_on: { tone: "good", words: "moved on" },
  rolled_back: { tone: "neutral", words: "rolled back" },
  frozen_again: { tone: "cold", words: "the run was frozen again", isOfRun: true },
  cancelled: { tone: "neutral", words: "the run was cancelled", isOfRun: true },
  ended: { tone: "neutral", words: "the run has ended", isOfRun: true },
};

export function toneOfClosure({ outcome }: Closure): Tone {
  return WORDINGS[outcome].tone;
}

/** What became of an item and who did it, such as "Denied by ada." */
export function describeClosure(closure: Closure): string {
  const clause = clauseOf(closure);
  return `${clause.charAt(0).toUpperCase()}${clause.slice(1)}.`;
}

/** For someone whose `attempt` came too late, such as "Already approved by ada. Your denial did not apply." */
export function describeLostRace(closure: Closure, attempt: string): string {
  const what = WORDINGS[closure.outcome].isOfRun ? describeClosure(closure) : `Already ${clauseOf(closure)}.`;
  return `${what} Your ${attempt} did not apply.`;
}

function clauseOf({ outcome, by }: Closure): string {
  const { words } = WORDINGS[outcome];
  if (outcome === "withdrawn")
    return by ? `${words}, as ${by} moved the run on` : `${words}, as the run or its workflow has changed`;
  if (by === null && (outcome === "done" || outcome === "not_done")) return `${words} by the tool's late answer`;
  return by === null || outcome === "ended" ? words : `${words} by ${by}`;
}
