import type { JsonObject } from "../../common/json.js";
import type { DecidedJob, PendingJob } from "./job.js";
import type { Reply } from "./reply.js";
import type { FinishedWrite, Notice } from "./run.js";

/** What the shell is to do once the change is committed. */
export type Effect =
  | SendEffect
  | LookUpEffect
  | PermitEffect
  /** Stop this job's reads: nobody needs them now. */
  | { readonly type: "abort"; readonly id: string }
  | ReplyEffect
  | AwaitTurnEffect
  /** Give the same input again when the approval is decided, or with `patient` false after `waitMs`. */
  | { readonly type: "await_approval"; readonly id: string; readonly approval: string; readonly waitMs: number }
  /** Run this minion for as long as `liveMinions` has it. */
  | { readonly type: "start_minion"; readonly id: string }
  | { readonly type: "hook"; readonly notice: Exclude<Notice, { type: "notify" }> };

/** Another call has the turn: give the same input again when it is over. */
export interface AwaitTurnEffect {
  readonly type: "await_turn";
  readonly id: string;
  /** Whether this write is made already. */
  readonly isRepeat?: boolean;
  /** Whether that call is in another run, so that no change of this one will say when it is over. */
  readonly isElsewhere?: boolean;
}

export interface ReplyEffect {
  readonly type: "reply";
  readonly id: string;
  readonly reply: Reply;
  /** The write that this is the reply to. If `kept` turns out wrong, the shell corrects it with an input. */
  readonly write?: FinishedWrite;
  /** Whether the run has saved this reply for the next identical call. */
  readonly kept?: boolean;
  /** Whether the call could not change the run. */
  readonly isPlain?: boolean;
}

export interface Request {
  readonly use: string;
  readonly arguments: JsonObject;
  readonly timeoutMs: number;
  readonly relayed?: boolean;
}

/** Send one call, and hand back an `answer`. */
export interface SendEffect {
  readonly type: "send";
  readonly job: DecidedJob;
  readonly index: number;
  readonly request: Request;
  /** When a retry may follow, how long to hold back a fault. The retry is then judged on the run as it is by then. */
  readonly backoffMs: number;
}

/** The client may perform this call. Nothing is left to do, but a claim counts it as sent. */
export interface PermitEffect {
  readonly type: "permit";
  readonly job: DecidedJob;
  readonly request: Pick<Request, "use" | "arguments">;
}

/** Send these reads, and hand back all their answers as one `looked_up`. */
export interface LookUpEffect {
  readonly type: "look_up";
  readonly job: PendingJob;
  readonly requests: readonly Request[];
  readonly concurrency: number;
}
