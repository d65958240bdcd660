import type { Json } from "../common/json.js";
import type { MinionAnswer, MinionBriefing, ModelDelay, Reply } from "../states/index.js";

/** All that one minion can do. Each of these is an input to the gate. */
export interface MinionHandle {
  /** Says that the minion has ended. */
  readonly signal: AbortSignal;
  /** What to tell the model now; undefined when the minion may ask it no more. */
  nextTurn(): Promise<MinionBriefing | undefined>;
  reportDelay(delay: ModelDelay): Promise<void>;
  report(answer: MinionAnswer): Promise<void>;
  /** Waits out a slow tool, and a person's approval. */
  call(tool: string, args: Json): Promise<Reply>;
  /** `isLasting`: no other minion would fare better with this model. */
  giveUp(message: string, how: { isLasting: boolean }): Promise<void>;
}

/** Runs one minion until the gate ends it. */
export type MinionRunner = (minion: MinionHandle) => Promise<void>;
