import type { Job } from "../../../states/index.js";
import type { Call } from "../../../workflow/index.js";

/** Where a minion works. Unlike its id, this is the same in an explored run and in its story. */
export interface Seat {
  readonly state: string;
  readonly index: number;
}

/** How a send can end. Those that are not listed have the consequences of one that is. */
export type Ending = "success" | "error" | "lost" | "unsent" | "cancelled" | "lost and cancelled" | "too large";

/** Something that the world outside the gate can do next. */
export type Move =
  | { readonly type: "begin" }
  | {
      readonly type: "call";
      readonly name: string;
      readonly use?: string;
      readonly call?: Call;
      readonly fits: boolean;
      /** The minion that calls, if one does. */
      readonly seat?: Seat;
    }
  | { readonly type: "minion fails"; readonly seat: Seat; readonly isLasting: boolean }
  /** Unless it is known to have acted, it is taken to have called a tool that no claim names. */
  | { readonly type: "minion finishes"; readonly seat: Seat; readonly hasActed: boolean }
  | { readonly type: "minion deadline"; readonly seat: Seat }
  /** A minion that keeps its marks has called a tool that sets one, and that is not followed. */
  | { readonly type: "minion marked"; readonly seat: Seat; readonly mark: string }
  | { readonly type: "refused call" }
  | { readonly type: "answer"; readonly job: Job; readonly index: number; readonly ending: Ending }
  | { readonly type: "looked up"; readonly job: Job }
  | { readonly type: "resolve"; readonly job: Job; readonly index: number; readonly done: boolean }
  | { readonly type: "decide"; readonly call: string; readonly approve: boolean }
  | { readonly type: "expire"; readonly call: string }
  /** A deadline passes. The gate sees it with the next input. */
  | { readonly type: "deadline"; readonly state: string; readonly index: number }
  /** A write that is not followed holds the run up: one that is passed through, or that of one more item's minion. */
  | { readonly type: "other write" }
  | { readonly type: "tick" | "caller changes" | "crash" | "freeze" | "resume" };

/** No server can have this name. */
export const OTHER_WRITE = "(other).write";
export const OPERATOR_FREEZE = "Frozen for a while.";
/** The gate's clock stands still at this time. A deadline that has passed is moved to before it. */
export const NOW = 0;
