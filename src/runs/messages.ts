import type { CallInput, Input, Job } from "../states/index.js";
import type { Answered, CallOptions } from "./call-options.js";
import type { RunView } from "./view.js";

export type Call = Omit<CallInput, "type" | "id">;

/** What the parts of a run's actor may tell it. */
export type Message =
  /** A pending call is ready for the gate, for the first time or after a wait. */
  | { readonly type: "call_ready"; readonly id: string }
  | { readonly type: "call_cancelled"; readonly id: string }
  | { readonly type: "calls_drained" }
  /** Corrects what the run believes, such as who got a reply. It goes ahead of every input in the mailbox. */
  | { readonly type: "amendment"; readonly input: Input }
  | { readonly type: "answer_unrecorded"; readonly job: Job; readonly error: unknown }
  /** An upstream call, a hook or a minion has ended. */
  | { readonly type: "work_ended" }
  | { readonly type: "question_closed" };

/** All that a part knows of its run's actor. The parts know nothing of each other. */
export interface ActorRef {
  readonly id: string;
  /** The run as this process last saw it. */
  readonly view: RunView;
  /** Whether a step is due, and waits for its server to start. */
  readonly isWaitingForServer: boolean;
  /** Posts an input to the mailbox, and resolves once it is committed. Rejects if the rules or the ledger refuse it. */
  ask(input: Input): Promise<void>;
  /** Posts a tool call, and resolves to its reply. */
  call(call: Call, options?: CallOptions): Promise<Answered>;
  /** Posts a message that has no answer. The actor acts on it at once, but changes the run only through the mailbox. */
  tell(message: Message): void;
}
