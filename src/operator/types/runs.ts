import type { Caller } from "../../common/identity.js";
import type { JsonObject } from "../../common/json.js";
import type { Status } from "../../states/model/status.js";
import type { Freeze, Handoff, PendingApproval, WriteInDoubt } from "./inbox.js";

export const STATUSES = [
  "active",
  "waiting",
  "frozen",
  "in_doubt",
  "succeeded",
  "failed",
  "cancelled",
] as const satisfies readonly Status[];

/** Enough of an id to name a run by. */
export function shortId(id: string): string {
  return id.slice(0, 10);
}

/** What a run is called: its name, or else the start of its id, which commands take too. */
export function runLabel(id: string, name: string | null): string {
  return name ?? shortId(id);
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
