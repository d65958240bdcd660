import type { Json, JsonObject } from "../../common/json.js";
import type { Cause, FileEdit } from "../../states/model/events.js";
import type { Outcome } from "../../states/model/reply.js";
import type { OperatorTool } from "./runs.js";

export interface OfRun {
  readonly run: string;
  readonly runName: string | null;
  readonly workflow: string;
}

/** Something that waits for a person. */
export interface InboxItem extends OfRun {
  /** Names this one for good: a later freeze or handoff of the same run has another. `closure` takes it. */
  readonly item: string;
}

/** What became of an item. */
export interface Closure {
  readonly outcome:
    | "approved"
    | "denied"
    | "expired"
    | "withdrawn"
    | "superseded"
    | "done"
    | "not_done"
    | "resumed"
    | "moved_on"
    | "rolled_back"
    | "frozen_again"
    | "cancelled"
    | "ended";
  /** A person's name, or else their actor. Null when nobody did it. */
  readonly by: string | null;
  /** What was given with a denial. */
  readonly reason: string | null;
  readonly time: string;
}

export interface PendingApproval extends InboxItem {
  readonly id: string;
  readonly tool: string;
  /** The upstream tool that it would reach. */
  readonly use: string | null;
  /** Whole, bound ones included; a list for a batch. */
  readonly arguments: Json;
  /** For a coding agent's edit, what it would do to the file. */
  readonly edits?: FileEdit[];
  readonly by: "operator" | "user";
  /** The groups whose people count, or null for anyone. */
  readonly from: string[] | null;
  /** How many different people must approve, or null when any one operator may. */
  readonly count: number | null;
  /** The people who have approved so far. */
  readonly signedBy: string[];
  /** Whom the run works for: a name, or else an id. */
  readonly caller: string;
  readonly message: string | null;
  /** Whether part of `arguments`, `edits` or `message` is masked, as a secret. `reveal` gives all of it. */
  readonly hidden: boolean;
  /** False for an approver. */
  readonly mayReveal: boolean;
  readonly expiresAt: string;
}

export interface WriteInDoubt extends InboxItem {
  /** What `resolve` takes as `write`. */
  readonly id: string;
  readonly tool: string;
  readonly use: string;
  readonly arguments: JsonObject;
  readonly sentAt: string | null;
  /** Why its outcome is not known. */
  readonly reason: string | null;
  /** What the workflow reads of its result, such as `result.id`. Settled as done without that, the run may freeze. */
  readonly reads: string[];
}

export interface Handoff extends InboxItem {
  readonly state: string;
  readonly since: string;
  readonly goal: string;
  readonly tools: OperatorTool[];
  /** What the state tells the model. */
  readonly instructions: string[];
  /** The state that the run came from, and what moved it. Both are null when it began here. */
  readonly from: string | null;
  readonly cause: Cause | null;
  /** The call that led here, if one did. */
  readonly call: HandoffCall | null;
}

export interface HandoffCall {
  readonly step: number;
  readonly tool: string;
  readonly use: string | null;
  readonly arguments: Json;
  readonly outcome: Outcome;
  /** Why it did not succeed. */
  readonly message: string | null;
}

export interface Freeze extends InboxItem {
  readonly reason: string;
}

/** All that waits for a person, newest run first. */
export interface Inbox {
  readonly approvals: PendingApproval[];
  readonly handoffs: Handoff[];
  readonly doubts: WriteInDoubt[];
  readonly frozen: Freeze[];
}
