import type { Json, JsonObject } from "../../common/json.js";
import type { Code, Outcome } from "../../states/model/reply.js";
import type { RunDetail } from "./runs.js";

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
  /** Refuses a result that the workflow can't use, which would otherwise freeze the run. */
  readonly checkResult?: boolean;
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

export interface ErrorBody {
  readonly error: {
    readonly code: string;
    readonly message: string;
    readonly hint?: string;
    /** Takes the place of `hint` in a form, as it names no command or flag. */
    readonly formHint?: string;
  };
}
