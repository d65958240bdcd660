// What the operator API sends and takes. All of it is plain JSON, with secrets masked and times in ISO 8601.
import type { Caller, Role } from "../common/identity.js";
import type { Json, JsonObject } from "../common/json.js";
import type { CallFilter } from "../ledger/search/terms.js";
import type { Cause, EventData, EventType, FileEdit, OfCaller } from "../states/model/events.js";
import type { Code, Outcome } from "../states/model/reply.js";
import type { Status } from "../states/model/status.js";

export type { Diagram } from "../analysis/graph/diagram.js";
export type { Verification } from "../ledger/ledger.js";
export type { Status };

export const STATUSES = [
  "active",
  "waiting",
  "frozen",
  "in_doubt",
  "succeeded",
  "failed",
  "cancelled",
] as const satisfies readonly Status[];

export const OUTCOMES = ["success", "failure", "running", "refused"] as const satisfies readonly Outcome[];

/** Enough of an id to name a run by. */
export function shortId(id: string): string {
  return id.slice(0, 10);
}

export function hasEnded(status: Status): boolean {
  return status === "succeeded" || status === "failed" || status === "cancelled";
}

export interface RunSummary {
  readonly id: string;
  readonly name: string | null;
  readonly workflow: string;
  /** The innermost active states. */
  readonly state: string[];
  readonly status: Status;
  /** The number of its last event. */
  readonly step: number;
  readonly caller: Pick<Caller, "id" | "name">;
  readonly createdAt: string;
  readonly updatedAt: string;
}

export interface RunDetail extends RunSummary {
  readonly goal: string;
  /** The run's owner, as of their latest request. */
  readonly caller: Caller;
  readonly vars: JsonObject;
  /** The marks that hold in it: its own, and those of its conversations. */
  readonly marks: string[];
  /** Why it is frozen. */
  readonly frozen: string | null;
  readonly error: { readonly code: string; readonly message: string } | null;
  readonly approvals: PendingApproval[];
  readonly doubts: WriteInDoubt[];
  readonly handoffs: Handoff[];
  readonly freeze: Freeze | null;
  /** The `by: operator` tools on offer. */
  readonly operatorTools: OperatorTool[];
  /** Whether steps or notifications wait for a process that has the workflow's tools. */
  readonly workDue: boolean;
  /** The tools of the calls that hold the run's turn. A rollback or an operator's tool waits for them. */
  readonly underWay: string[];
  /** The minions whose model is slow to answer, or is being asked again. */
  readonly modelWaits: ModelWait[];
}

export interface ModelWait {
  readonly minion: string;
  readonly state: string;
  readonly model: string;
  /** When the model was first asked for this answer. */
  readonly since: string;
  readonly failedTries: number;
  /** Why the last of those failed. */
  readonly message: string | null;
}

export interface OperatorTool {
  readonly name: string;
  readonly description: string;
  readonly inputSchema: JsonObject;
}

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

/** A run just after one step of its history. */
export interface RunAtStep {
  readonly step: number;
  readonly time: string;
  /** The version of the workflow that governed it. */
  readonly digest: string;
  readonly state: string[];
  /** The active states, outer ones included. */
  readonly active: string[];
  readonly status: Status;
  readonly vars: JsonObject;
  /** The active states' tools, with `allow` globs as written. `hidden` says why the model was not offered one. */
  readonly tools: {
    readonly name: string;
    readonly state: string;
    readonly hidden: string | null;
    /** Whether it is one of a coding client's own, which no list of tools has. */
    readonly native?: true;
  }[];
}

/** A run at this instant. Where a daemon serves it, `tools` has the names that the servers list, in place of globs. */
export interface RunNow extends RunAtStep {
  /** The version that the workflow's file has now. */
  readonly fileDigest: string;
  /** Whether its servers could not be asked, so that a tool which one lacks or a lock withholds may be shown on offer. */
  readonly isUnlisted: boolean;
}

/** What a rollback to a step would restore, and what it would pass. */
export interface RollbackPlan {
  /** The step that it goes to, which for a write is that of its last `set` or `goto`. */
  readonly step: number;
  readonly state: string[];
  readonly vars: JsonObject;
  /** Where the run would then move at once by itself, as by a `next`. Null if it would stay. */
  readonly movesOnTo: string[] | null;
  /** The writes since then that stand, newest first, each with the tool that would undo it. */
  readonly writes: { readonly step: number; readonly tool: string; readonly undo: string | null }[];
  /** The steps of the writes that it counts on, but that have been undone. */
  readonly undoneBefore: number[];
  /** How many edits and commands a coding client was allowed since then. No rollback takes those back. */
  readonly clientChanges: number;
}

/** What a rollback did with the write of `step`. */
export interface WriteFate {
  readonly step: number;
  readonly tool: string;
  readonly fate: "undone" | "undo_failed" | "undo_in_doubt" | "left";
  /** The step of the undo, or of the rollback that left it. */
  readonly at: number;
  /** The step of the `rolled_back` event, if the rollback went on to restore the run. */
  readonly rollback: number | null;
}

/** The real size in bytes of each value of an event that the ledger cut to an excerpt, by its path. */
type Cuts = { cut?: Record<string, number> };

/** A newer pawl may have written types that this one does not know, so a `switch` on `type` needs a default. */
export type LogEvent<Type extends EventType = EventType> = {
  [Each in Type]: { step: number; time: string; type: Each; actor: string } & EventData[Each] & OfCaller & Cuts;
}[Type];

export interface EventPage {
  /** Oldest first. */
  readonly events: LogEvent[];
  /** The run's last step. Steps count from 1, with no gaps. */
  readonly lastStep: number;
}

export interface FeedItem {
  /** The cursor to resume after. */
  readonly position: number;
  readonly run: string | null;
  readonly event: LogEvent;
}

export interface ActionResult {
  /** Only `act` and `rollback` can end in anything but `success`. */
  readonly outcome: Outcome;
  readonly code?: Code;
  readonly message: string;
  /** The command to give next. */
  readonly hint?: string;
  /** Present when the action was carried out, and the run froze or failed as a result. */
  readonly warning?: string;
  readonly run: RunDetail;
}

/** An approver is told nothing of the run. */
export type DecisionResult = Omit<ActionResult, "run"> & { readonly run?: RunDetail };

export interface CallQuery extends CallFilter {
  /** Only the calls of this run. */
  readonly run?: string;
  /** An age such as `7d`, or a time in ISO 8601. Both ends are inclusive. */
  readonly since?: string;
  readonly until?: string;
  /** The `next` of the page before. */
  readonly before?: number;
  readonly limit?: number;
}

export interface FoundCall {
  /** Null for a call that reached no run. */
  readonly run: string | null;
  readonly runName: string | null;
  readonly workflow: string | null;
  readonly step: number;
  readonly time: string;
  readonly tool: string;
  readonly use: string | null;
  readonly arguments: Json;
  readonly outcome: Outcome;
  readonly code: Code | null;
  readonly message: string | null;
  readonly rule: string | null;
  readonly caller: NonNullable<OfCaller["caller"]>;
  readonly observed?: EventData["call"]["observed"];
  readonly cut?: Cuts["cut"];
}

export interface CallPage {
  readonly calls: readonly FoundCall[];
  /** Present when there are more. */
  readonly next?: number;
}

export interface QuotaQuery {
  readonly workflow?: string;
  readonly rule?: string;
  readonly limit?: number;
}

/** What is spent under one key of one quota. `max`, `left` and `within` are null once the rule has left the file. */
export interface QuotaSummary {
  readonly workflow: string;
  readonly rule: string;
  /** Masked and cut short. Empty for a quota without `per`. */
  readonly per: string;
  readonly spent: number;
  readonly max: number | null;
  readonly left: number | null;
  /** A duration, or null for a quota that never renews. */
  readonly within: string | null;
  readonly lastSpentAt: string;
}

export interface RunQuery {
  readonly workflow?: string;
  readonly status?: Status;
  /** A part of the name, or the start of the id, in any case. No character has a special meaning. */
  readonly search?: string;
  /** The id or the name with which the caller started the run. */
  readonly caller?: string;
  /** The id of the last run of the page before. */
  readonly before?: string;
  /** The id of a run, for the page of those just newer than it. That page holds 100 unless `limit` is given. */
  readonly after?: string;
  /** Without it, all. */
  readonly limit?: number;
}

/** The steps just after `after`, else those just before `before`, else the last ones. */
export interface EventQuery {
  readonly after?: number;
  readonly before?: number;
  /** 200 unless given; at most 1,000. */
  readonly limit?: number;
}

export interface RollbackRequest {
  readonly to: number;
  /** What to do about the writes since that step. Default: `refuse`. */
  readonly writes?: "refuse" | "undo" | "force";
  /** With `undo`, for a run that has ended: only undo the writes. Without it, a rollback revives the run. */
  readonly stayEnded?: boolean;
}

export interface ResolveRequest {
  readonly done: boolean;
  readonly result?: Json;
  /** Needed when several writes are in doubt. */
  readonly write?: string;
}

export interface GoalWorkflow {
  readonly name: string;
  readonly description?: string;
  /** The names under its `models`. Without any, only its steps can work a goal. */
  readonly models: readonly string[];
}

export interface GoalResult extends RunDetail {
  /** False when the request named a run that was there already. */
  readonly started: boolean;
}

export interface GoalRequest {
  readonly workflow: string;
  readonly goal: string;
  readonly model?: string;
  /** A name for the run. */
  readonly run?: string;
  /** Leaves the run of that name as it is, where it would otherwise be taken up. */
  readonly onlyNew?: boolean;
  readonly vars?: JsonObject;
}

export interface TokenRequest {
  readonly role: Role;
  readonly workflow?: string;
  readonly run?: string;
  readonly name?: string;
  readonly groups?: string[];
  readonly claims?: Record<string, string>;
  /** How long it lasts, such as `90d`. */
  readonly expires?: string;
}

export interface TokenSummary {
  readonly id: string;
  readonly role: TokenRequest["role"];
  readonly workflow: string | null;
  readonly run: string | null;
  readonly createdAt: string;
  /** These are present where the token was given them. */
  readonly name?: string;
  readonly groups?: string[];
  readonly claims?: JsonObject;
  readonly expiresAt?: string;
}

export interface ErrorBody {
  readonly error: {
    readonly code: string;
    readonly message: string;
    readonly hint?: string;
    /** Takes the place of `hint` in a form, as it names no command or flag. */
    readonly formHint?: string;
  };
}
