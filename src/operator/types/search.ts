import type { Json } from "../../common/json.js";
import type { CallFilter } from "../../ledger/search/terms.js";
import type { EventData, OfCaller } from "../../states/model/events.js";
import type { Code, Outcome } from "../../states/model/reply.js";
import type { Cuts } from "./history.js";

export const OUTCOMES = ["success", "failure", "running", "refused"] as const satisfies readonly Outcome[];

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
  /** The step of the write that it undoes. */
  readonly undoes?: number;
  /** Present for a coding client's own tool, which Pawl only allows or refuses. */
  readonly native?: boolean;
  /** Present when it was sent, and its outcome was not known. */
  readonly inDoubt?: boolean;
}

export interface CallPage {
  readonly calls: readonly FoundCall[];
  /** Present when there are more. */
  readonly next?: number;
}
