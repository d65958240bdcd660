import type { Json, JsonObject } from "../common/json.js";
import type { ToolResult } from "../workflow/index.js";
import type { Slot } from "./minions/slots.js";
import type { Code, Fault, Outcome, Reply } from "./reply.js";

/** All that a run is, as plain JSON. A change makes a new value, so an unchanged run is the same object. */
export type Run = {
  readonly format: 1;
  readonly id: string;
  /** The version of the workflow that last governed the run. */
  readonly digest: string;
  readonly goal: string;
  /** In a run without a client, the model of the minions that stand in for one. */
  readonly model?: string;
  /** The active states, outer before inner. A finished run keeps its last ones. */
  readonly active: Visit[];
  readonly vars: JsonObject;
  readonly error: Fault | null;
  /** Entries by state name. */
  readonly visits: Counts;
  /** Calls sent by `Call.id`, for the calls that have `max_calls`. */
  readonly sent: Counts;
  readonly transitions: number;
  readonly refusalsInARow: number;
  /** The states whose keywords have routed already. */
  readonly routed: string[];
  /** Kept up only under `limits.idle`. */
  readonly usedAt: number;
  /** Numbers visits, steps and approvals without randomness. */
  readonly serial: number;
  readonly jobs: Job[];
  readonly approvals: Approval[];
  /** Writes that were finished after their caller stopped listening. */
  readonly uncollected: FinishedWrite[];
  /** The recent writes of the caller's other runs whose results were taken here, in place of a second write. */
  readonly collected?: SentWrite[];
  /** What is to be announced by the next process that holds the workflow's tools. */
  readonly outbox: Notice[];
  /** Whether the process that started the run had hooks. */
  readonly hasHooks?: boolean;
  readonly lastWrite?: { readonly tool: string; readonly outcome: Outcome; readonly code?: Code };
  /** The steps whose latest approval was denied or has expired. */
  readonly refusedSteps?: RefusedStep[];
  /** Why the run is frozen. */
  readonly frozen?: string;
  readonly ended?: Ending;
};

export type Ending = "succeeded" | "failed" | "cancelled";
export type Counts = Readonly<Record<string, number>>;

/** A caller's write with its reply. */
export type FinishedWrite = {
  readonly job: string;
  readonly tool: string;
  readonly given: JsonObject;
  readonly reply: Reply;
  /** Set when the caller's other runs may take its result. */
  readonly sent?: SentWrite;
  /** What the upstream answered, where the reply shows something else. */
  readonly upstreamResult?: ToolResult;
};

/** A finished write as the upstream got it. `id` is its job's. */
export type SentWrite = {
  readonly id: string;
  readonly use: string;
  readonly arguments: JsonObject;
  readonly endedAt: number;
};

/** One stay in one state. */
export type Visit = {
  readonly state: string;
  readonly serial: number;
  readonly enteredAt: number;
  readonly stepsLeft: string[];
  /** Earliest first. */
  readonly deadlines: { readonly at: number; readonly target: string }[];
  /** A state failure that is yet to be followed to `on_error`. */
  readonly fault?: Fault;
  /** Whether `on_error` led here. */
  readonly recovering?: boolean;
  readonly submitted?: boolean;
  readonly invalidSubmissions?: number;
  /** Whether `notify` was told of this handoff. */
  readonly announced?: boolean;
  /** The work of the state's minions, laid out once its steps are done. */
  readonly slots?: Slot[];
};

/** A call on its way through the gate. */
export type Job = {
  readonly id: string;
  readonly origin: "caller" | "step" | "undo" | "notify";
  readonly actor: string;
  /** The name that the caller used, or else the upstream's. */
  readonly tool: string;
  /** `Call.id`; a call that is passed through has no rules, and none. */
  readonly call?: string;
  readonly use?: string;
  /** The serial of the visit that offered the call. */
  readonly visit: number;
  readonly given: JsonObject;
  readonly writes: boolean;
  /** A detached job can't change the run, so it is not stored in it, and travels with its effects alone. */
  readonly detached: boolean;
  readonly asOperator?: boolean;
  /** The minion that is its caller. */
  readonly minion?: string;
  /** Whether its caller will wait for an approval. */
  readonly patient?: boolean;
  /** Whether its caller has stopped listening, so that the reply must be kept. */
  readonly unheard?: boolean;
  /** What look-ups have found, by `requestKey`. */
  readonly facts?: Readonly<Record<string, Verdict>>;
  /** When its first look-up went out. It is `now` to arguments, or a request that reads the clock would be new each time. */
  readonly askedAt?: number;
  /** One for each item under `each`, else one. Absent while look-ups are under way. */
  readonly sends?: Send[];
  /** Whether `sends` is a list of items. */
  readonly batch?: boolean;
  /** Where the rollback that this job undoes writes for will go. */
  readonly restores?: Checkpoint;
  /** Whether that rollback only undoes, and leaves the run ended. */
  readonly stayEnded?: boolean;
};

export type Send = {
  readonly status: "ready" | "sent" | "in_doubt" | "done";
  readonly use?: string;
  readonly arguments: JsonObject;
  /** `item` and the values of the look-ups. */
  readonly named: JsonObject;
  readonly tries: number;
  readonly sentAt?: number;
  /** Whether an earlier try was lost, and so may have had its effect. */
  readonly mayHaveArrived?: boolean;
  readonly verdict?: Verdict;
  /** Whether the ledger has this send's `call` event already. */
  readonly recorded?: boolean;
  /** Whether its result is that of the same write in another run, so that nothing was sent from this one. */
  readonly isCollected?: boolean;
  /** The write that this send undoes. */
  readonly undoes?: { readonly step: number; readonly tool: string; readonly call?: string };
};

/** How one send came out. */
export type Verdict = {
  readonly outcome: Exclude<Outcome, "running">;
  readonly code?: Code;
  /** For the caller. */
  readonly message?: string;
  /** For the ledger alone, since it may quote a guard. */
  readonly cause?: string;
  /** What expressions see as `result`. */
  readonly value?: Json;
  readonly result?: ToolResult;
};

export type Approval = {
  readonly id: string;
  readonly status: "pending" | "approved" | "denied" | "used" | "expired" | "stale";
  readonly by: "operator" | "user";
  readonly call: string;
  readonly use?: string;
  readonly tool: string;
  readonly visit: number;
  /** Bound ones included; a list for a batch. Dropped once the approval can release nothing. */
  readonly arguments: Json;
  readonly message?: string;
  readonly expiresAt: number;
  readonly waitMs: number;
  /** The minion that asked, whose tools the client may not hear of. */
  readonly minion?: string;
  readonly decidedBy?: string;
  readonly reason?: string;
  /** Whether it went stale because the same call came to have another message. */
  readonly isSuperseded?: boolean;
};

export type RefusedStep = {
  readonly call: string;
  readonly approval: string;
  readonly isExpired: boolean;
  readonly reason?: string;
};

export type Notice =
  | { readonly type: "entered"; readonly state: string }
  | { readonly type: "exited"; readonly state: string; readonly success: boolean; readonly durationMs: number }
  | { readonly type: "notify"; readonly use: string; readonly arguments: JsonObject; readonly isOfFreeze?: true };

/** The states and variables of a run at one step of its history. */
export type Checkpoint = {
  readonly step: number;
  readonly state: string[];
  readonly vars: JsonObject;
  /** The steps that had written by then, in the visits then active. They are not taken again. */
  readonly writtenSteps: string[];
  /** The jobs that have written since. Going back forgets their replies, so that they can be made again. */
  readonly laterJobs: string[];
  /** The run's reason for being frozen, if going back makes it untrue. */
  readonly outdatedFreeze?: string;
};

export function countOf(counts: Counts, key: string): number {
  return Object.hasOwn(counts, key) ? (counts[key] ?? 0) : 0;
}

export function addTo(counts: Counts, key: string, amount: number): Counts {
  return { ...counts, [key]: Math.max(0, countOf(counts, key) + amount) };
}
