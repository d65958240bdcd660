import type { Signal } from "../common/cancellation.js";
import type { JsonObject } from "../common/json.js";
import type { Approval, Reply } from "../states/index.js";
import type { Caller, Progress, Question, SendOptions, UserAnswer } from "../tools/index.js";
import type { RunView } from "./view.js";

export interface UserDecision {
  readonly approve: boolean;
  readonly actor: string;
}

/** The way from a server to the client whose call it is working on. */
export interface Relay extends Pick<Caller, "modes" | "logLevel" | "tell"> {
  /** Who answers, as the ledger names them. */
  readonly user: string;
  /** Resolves at the latest when `withdrawn` aborts, and never rejects. */
  ask(question: Question, withdrawn: Signal): Promise<UserAnswer>;
}

export interface CallOptions {
  /** Says that the caller has cancelled, or left. */
  readonly signal?: Signal;
  readonly onProgress?: (progress: Progress) => void;
  /**
   * Puts a `by: user` approval to the caller's user. Resolves to undefined when they gave no answer.
   * `withdrawn` takes the question back. An answer may still come after that.
   */
  readonly askUser?: (approval: Approval, withdrawn: Signal) => Promise<UserDecision | undefined>;
  readonly relay?: Relay;
  /** In place of `limits.answer_within`; `Infinity` waits a slow call out. */
  readonly answerWithinMs?: number;
  /** Passed on to the upstream as `_meta`. */
  readonly meta?: JsonObject;
  /** Stands for the client, so that its leaving concerns no other client of the run. */
  readonly client?: object;
  /** Whether the client sent it without waiting for the handshake, as a script does that pipes its requests in. */
  readonly isPiped?: boolean;
}

/** What passes between a caller and the upstream that works on its call. */
export type CallerLink = Pick<SendOptions, "meta" | "onProgress" | "caller">;

export interface Answered {
  readonly reply: Reply;
  /** The run when the call arrived, and when it was answered. */
  readonly before: RunView;
  readonly after: RunView;
  /** Whether the call could not change the run. */
  readonly isPlain: boolean;
}
