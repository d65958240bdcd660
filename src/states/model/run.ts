import type { Identity } from "../../common/identity.js";
import { getEntry, type Json, type JsonObject } from "../../common/json.js";
import type { Signers, ToolResult } from "../../workflow/index.js";
import type { FileEdit } from "./events.js";
import type { Job, Verdict } from "./job.js";
import type { Code, Fault, Outcome, Reply } from "./reply.js";

/** All that a run is, as plain JSON. A change makes a new value, so an unchanged run is the same object. */
export type Run = {
  readonly format: 1;
  readonly id: string;
  /** The version of the workflow that last governed the run. */
  readonly digest: string;
  readonly goal: string;
  /** Who started the run, as of their latest request. Absent for the local user. */
  readonly owner?: Identity;
  /** In a run without a client, the model of the minions that stand in for one. */
  readonly model?: string;
  /** The active states, outer before inner. A finished run keeps its last ones. */
  readonly active: Visit[];
  readonly vars: JsonObject;
  readonly error: Fault | null;
  /** The marks that the run's own calls have set. */
  readonly marks?: string[];
  /** The conversations that have used the run, oldest first. Their marks hold in it too. */
  readonly conversations?: Conversation[];
  /** How often each state was entered. */
  readonly visits: Counts;
  /** Calls sent by `Call.id`, for the calls that have `max_calls`. */
  readonly sent: Counts;
  readonly transitions: number;
  readonly refusalsInARow: number;
  /** How often in a row the agent was kept from ending its turn. */
  readonly stopsRefused?: number;
  /** The states whose keywords have routed already. */
  readonly routed: string[];
  /** When the run was last used. It is updated only under `limits.idle`. */
  readonly usedAt: number;
  /** Numbers visits, steps and approvals without randomness. */
  readonly serial: number;
  readonly jobs: Job[];
  readonly approvals: Approval[];
  /** The saved results of writes whose callers had stopped listening. */
  readonly uncollected: FinishedWrite[];
  /** How many writes have gone out, in a workflow with a shell. A command's result holds only until the next one. */
  readonly edits?: number;
  /** The recent writes of the caller's other runs whose results were taken here, in place of a second write. */
  readonly collected?: SentWrite[];
  /** Notifications and hooks to be delivered by the next process that has the workflow's tools. */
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

/** One model's memory, as far as Pawl can tell them apart. `id` is opaque, and `marks` is a copy of the ledger's. */
export type Conversation = { readonly id: string; readonly marks: string[] };

export type Ending = "succeeded" | "failed" | "cancelled";
export type Counts = Readonly<Record<string, number>>;

/** A caller's write with its reply. */
export type FinishedWrite = {
  readonly job: string;
  readonly tool: string;
  readonly given: JsonObject;
  readonly reply: Reply;
  /** For a command, the run's `edits` when it ended. */
  readonly edits?: number;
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
  /** The work of the state's minions, created once its steps are done. */
  readonly slots?: Slot[];
};

export type Approval = {
  readonly id: string;
  readonly status: "pending" | "approved" | "denied" | "used" | "expired" | "stale";
  readonly by: "operator" | "user";
  /** `Call.id`, or "" for a tool that `allow` passes through. */
  readonly call: string;
  /** The entry of `rules` that asked for it, if the tool itself did not. */
  readonly rule?: string;
  readonly use?: string;
  readonly tool: string;
  readonly visit: number;
  /** Bound ones included; a list for a batch. Dropped once the approval can release nothing. */
  readonly arguments: Json;
  /** What a client's edit would do to the file. A yes covers only this. Dropped with the arguments. */
  readonly edits?: FileEdit[];
  readonly message?: string;
  readonly expiresAt: number;
  readonly waitMs: number;
  /** The minion that asked, whose tools the client may not hear of. */
  readonly minion?: string;
  readonly signers?: Signers;
  /** The people for whom the call is made: the run's owner, and whoever else sent it. */
  readonly callers?: string[];
  /** The people who have said yes, under `signers`. */
  readonly signedBy?: string[];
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

/** One piece of work for a minion: a visit has one, or one for each item. It outlives the minions that work it. */
export type Slot = {
  /** `idle`: a stand-in for the client has nothing to call for now. */
  readonly status: "ready" | "running" | "idle" | "done";
  /** Present exactly under `each`. */
  readonly item?: Json;
  /** The minion that works the slot, or that last did. */
  readonly minion?: string;
  readonly startedAt?: number;
  /** Absent while the minion waits for a person. */
  readonly deadline?: number;
  readonly turns?: number;
  readonly tokens?: number;
  readonly invalidSubmissions?: number;
  /** Present while its model is slow to answer, or is being asked again. `message` is of the last try that failed. */
  readonly waiting?: { readonly since: number; readonly failedTries: number; readonly message?: string };
  /** The marks that its minions keep from the run. */
  readonly marks?: string[];
  /** Whether one of its calls has succeeded. */
  readonly hasActed?: boolean;
  /** The call that waits for a person, and the time that was left when it began to. */
  readonly asked?: MinionCall & { readonly approval: string; readonly timeLeftMs: number };
  /** Under `each`, what `max_calls` counts. */
  readonly sent?: Counts;
  /** The writes that have succeeded, so that no later minion repeats one. */
  readonly writes?: (MinionCall & { readonly minion: string; readonly result: string; readonly isCommand?: true })[];
  readonly verdict?: Verdict;
};

export type MinionCall = { readonly tool: string; readonly arguments: JsonObject };

export function countOf(counts: Counts, key: string): number {
  return getEntry(counts, key) ?? 0;
}

export function addTo(counts: Counts, key: string, amount: number): Counts {
  return { ...counts, [key]: Math.max(0, countOf(counts, key) + amount) };
}
