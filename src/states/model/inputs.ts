import type { Identity } from "../../common/identity.js";
import type { Json, JsonObject } from "../../common/json.js";
import type { Answer } from "../../workflow/index.js";
import type { EventData, MinionAnswer, ModelDelay, PastEvent } from "./events.js";
import type { Job, PendingJob } from "./job.js";
import type { FinishedWrite } from "./run.js";

/** Something that happened to a run. */
export type Input = CallInput | AnswerInput | LookedUpInput | MinionInput | OperatorInput | UpkeepInput;

export interface CallInput {
  readonly type: "call";
  /** Unique to this call. The effects that concern it name it. */
  readonly id: string;
  readonly tool: string;
  readonly arguments: Json;
  /** Whether it asks for a resource or a prompt. `tool` is then MCP's method, and `arguments` its parameters. */
  readonly relayed?: boolean;
  /** Which server a relayed request is for, should several offer what it names. */
  readonly server?: string;
  /** Whether it is of one of the client's own tools, which the client performs. `tool` may then be a `server.tool`. */
  readonly native?: boolean;
  /** The arguments of further such calls that pass or fail with this one, as the files of a patch do. */
  readonly together?: Json[];
  /** What a client's edit would do, by the `path` of each call. It is only recorded. */
  readonly edits?: Job["edits"];
  /** Why no state may allow it, as when its path is protected. */
  readonly barred?: string;
  /** What its look-ups have found, when it is decided again. */
  readonly facts?: PendingJob["facts"];
  readonly askedAt?: number;
  /** Whether the message was too long to be read at all. */
  readonly oversize?: boolean;
  /** Who calls; `operator` tools are for `asOperator` alone. */
  readonly actor: string;
  /** Who that is, unless it is the run's owner. */
  readonly identity?: Identity;
  readonly asOperator?: boolean;
  /** The conversation that the call comes from. Its marks hold in the run from then on. */
  readonly conversation?: string;
  /** The minion that calls. It has the tools of its own slot, and no others. */
  readonly minion?: string;
  /** Whether the caller will wait for an approval, in place of being told that one is pending. */
  readonly patient?: boolean;
  /** Whether the caller stopped listening while the call waited. */
  readonly unheard?: boolean;
}

export interface AnswerInput {
  readonly type: "answer";
  readonly job: Job;
  readonly index: number;
  readonly answer: Answer;
  /** Whether the caller has stopped listening. */
  readonly unheard?: boolean;
}

export interface LookedUpInput {
  readonly type: "looked_up";
  readonly job: Job;
  readonly answers: readonly { readonly use: string; readonly arguments: JsonObject; readonly answer: Answer }[];
}

/** A report from a minion's loop. */
export type MinionInput = { readonly minion: string } & (
  | { readonly type: "minion_ready" }
  | { readonly type: "minion_waiting"; readonly delay: ModelDelay }
  /** The calls in the answer follow as inputs of their own. */
  | { readonly type: "minion_answered"; readonly answer: MinionAnswer }
  /** Its model can't be reached. With `isLasting`, no other minion could reach it either, as with a wrong key. */
  | { readonly type: "minion_failed"; readonly message: string; readonly isLasting?: boolean }
);

export type OperatorInput = { readonly actor: string; readonly identity?: Identity } & (
  | {
      readonly type: "decide";
      readonly approval: string;
      readonly approve: boolean;
      readonly reason?: string;
      /** Whether the sender is only an approver, and not an operator. */
      readonly asApprover?: boolean;
    }
  | { readonly type: "late_decision"; readonly approval: string; readonly approve: boolean }
  | { readonly type: "server_question"; readonly question: EventData["server_question"] }
  | { readonly type: "reveal"; readonly approval: string }
  | { readonly type: "unmark"; readonly reason?: string }
  | { readonly type: "freeze"; readonly reason?: string }
  | { readonly type: "assign_model"; readonly model: string }
  | {
      readonly type: "resume";
      readonly to?: string;
      /** The run as the sender found it. If it is otherwise, someone else came first, and nothing is done. */
      readonly expected?: { readonly transitions: number; readonly frozen: boolean };
    }
  | { readonly type: "cancel"; readonly reason?: string }
  /** The model drops the run to start another. */
  | { readonly type: "restart" }
  | { readonly type: "resolve"; readonly done: boolean; readonly result?: Json; readonly write?: string }
  | {
      readonly type: "rollback";
      readonly id: string;
      readonly to: number;
      readonly writes: "refuse" | "undo" | "force";
      readonly stayEnded?: boolean;
      /** The run's last step when the operator asked. A cancel after it calls the rollback off. */
      readonly askedAt?: number;
      /** The run's events of the types in `ROLLBACK_HISTORY`, verbatim, up to `lastStep`. */
      readonly history: readonly PastEvent[];
      readonly lastStep: number;
    }
);

type UpkeepInput =
  /** Time has passed. `used` says that a client is using the run, which restarts `limits.idle`. */
  | { readonly type: "tick"; readonly used?: boolean; readonly conversation?: string }
  /** The run was read from storage; `goal` is the one in its first event, and `owner` the id of who started it. */
  | { readonly type: "loaded"; readonly goal: string; readonly owner?: string }
  /** A client's request has come, with what its token says of the sender now. */
  | { readonly type: "identify"; readonly actor: string; readonly identity: Identity }
  /** Corrects what was recorded with a write: its reply did not reach its caller after all, or did. */
  | { readonly type: "unheard"; readonly write: FinishedWrite }
  | { readonly type: "heard"; readonly write: FinishedWrite }
  /** The caller of a write that is under way has stopped listening, or is back. */
  | { readonly type: "listening"; readonly id: string; readonly isListening: boolean }
  /** The process that had the run's calls under way is gone. */
  | { readonly type: "orphaned" };
