import type { Role } from "../common/identity.js";
import type { JsonObject } from "../common/json.js";
import type { LoginStore } from "../common/logins.js";
import type { QuotaChange } from "../common/quotas.js";
import type { Redactor } from "../redact/index.js";
import type { QuotaStore } from "./quotas/store.js";
import type { RunCount } from "./run-changes.js";
import type { StoredCall } from "./search/calls.js";
import type { CallQuery, RefusalCount } from "./search/search.js";

/**
 * Where runs and their history live. Everything goes in through a redactor, and what a run needs verbatim is also
 * sealed. A failure of the store is a `PawlError` with the code `ledger_unavailable`.
 */
export interface Ledger {
  /** The path or URL, without a password. */
  readonly location: string;
  /** A keyed fingerprint of `text`, for masks and for telling equal writes apart without storing them. */
  fingerprint(text: string): string;

  /** Applies all of the change or none. Resolves to undefined when a rival got there first. */
  commit(change: Commit): Promise<Head | undefined>;
  /** Records events that belong to no run, such as a call with an unknown handle. */
  recordWithoutRun(events: readonly NewEvent[], redactor: Redactor): Promise<void>;
  /** Extends the leases that this holder still has on these runs. */
  renewLeases(runIds: readonly string[], lease: Lease): Promise<void>;

  head(runId: string): Promise<Head | undefined>;
  /** The run with its body verbatim. Fails with `key_unavailable` when it is sealed and the key is not at hand. */
  loadRun(runId: string): Promise<StoredRun | undefined>;
  /** Newest first, with masked bodies. Needs no key. */
  listRuns(filter?: RunFilter): Promise<StoredRun[]>;
  /** A page of a workflow's runs that have an event at or after `since`, oldest first. */
  activeRuns(query: ActiveRunsQuery): Promise<{ id: string; number: number; step: number }[]>;
  countRunsByStatus(): Promise<Record<string, number>>;
  /** How many runs each workflow has of each status. */
  countRuns(): Promise<RunCount[]>;
  /** The ids of a workflow's runs that have an event after one position, and up to another. */
  changedRuns(workflow: string, after: number, until: number): Promise<Set<string>>;
  workflowsWithRuns(): Promise<string[]>;
  countStarts(starts: StartWindow): Promise<number>;
  /** Runs whose `wakeAt` has come, earliest first, and then the runs that are leased. */
  dueRuns(query: { now: number; workflow?: string; limit: number }): Promise<(Head & { id: string })[]>;
  /** The writes of a workflow that have an intent and no recorded answer. */
  openWrites(workflow: string): Promise<(OpenWrite & { runId: string; lease: Lease | undefined })[]>;
  /** The ids of one caller's runs that have this write among their `sharedWrites`, oldest first. */
  runsSharing(query: SharingQuery): Promise<string[]>;
  /** The marks of each of these conversations, of which there is at least one. */
  conversationMarks(ids: readonly string[]): Promise<Map<string, string[]>>;

  /** One run's events after `step`, oldest first. A `runId` of null names the events that have no run. */
  eventsAfter(runId: string | null, step: number, options?: EventQuery): Promise<StoredEvent[]>;
  /** Every run's events after a `position`, oldest first. No event ever appears behind one already returned. */
  feedAfter(position: number, limit: number): Promise<StoredEvent[]>;
  lastPosition(): Promise<number>;
  /** The calls that match, masked, and newest first unless `steps` says otherwise. Needs no key. */
  findCalls(query: CallQuery): AsyncIterable<StoredCall>;
  /** What each rule of a workflow has refused, or would have, at or after a time. Needs no key. */
  countRefusals(workflow: string, since?: number): Promise<RefusalCount[]>;

  /** Keeps a version of a workflow, once for each digest. */
  saveWorkflow(version: WorkflowVersion, redactor: Redactor): Promise<void>;
  loadWorkflow(digest: string): Promise<WorkflowVersion | undefined>;

  /**
   * Calls `listener` within about 100 ms of a commit, whether through this handle or another process: with the run's
   * id when the store knows it. Returns the function that stops it. Watching keeps the process alive.
   */
  watch(listener: (change: { runId?: string; own: boolean }) => void): () => void;
  close(): Promise<void>;

  /** Resolves when the store answers. */
  ping(): Promise<void>;
  /** Checks one run's chain, or every chain. A `runId` of null names the events that have no run. */
  verify(runId?: string | null): Promise<Verification>;
  /** Deletes the runs that finished before a time, but none with a lease or an open write. Resolves to their number. */
  prune(query: { finishedBefore: number }): Promise<number>;

  /** The token itself is returned this once: only its hash is kept. */
  createToken(grant: Omit<TokenGrant, "id">): Promise<{ id: string; token: string }>;
  findToken(token: string): Promise<TokenGrant | undefined>;
  /** Oldest first. */
  listTokens(): Promise<TokenGrant[]>;
  /** Resolves to whether there was such a token. */
  revokeToken(id: string): Promise<boolean>;

  readonly logins: LoginStore;
  readonly quotas: QuotaStore;
}

export interface Commit {
  readonly runId: string;
  /**
   * The revision that the change was judged on; 0 creates the run. A lease changes hands only with the revision, so
   * this is also the fence that stops a holder who was replaced.
   */
  readonly expectedRevision: number;
  /** Required at revision 0. */
  readonly create?: NewRun;
  /** The run's next revision. Without it only events are added, so parallel reads never conflict. */
  readonly run?: RunRecord;
  /**
   * The body at the expected revision. With it, a large run that changes a little costs little to store, and only what
   * changed is masked.
   */
  readonly previousBody?: JsonObject;
  readonly events: readonly NewEvent[];
  /** A spend that would take its window past its `max` is a conflict. */
  readonly quotaChanges?: readonly QuotaChange[];
  /** Marks that differ from those `expected` are a conflict, so that no call slips past a mark of another run. */
  readonly conversations?: readonly ConversationMarks[];
  /** Whether the commit must reach the disk before it resolves. */
  readonly sync: boolean;
  readonly redactor: Redactor;
}

export interface ConversationMarks {
  readonly id: string;
  /** Those that the change was judged on. */
  readonly expected: readonly string[];
  readonly marks: readonly string[];
}

export interface NewRun {
  readonly workflow: string;
  readonly name: string | undefined;
  /** Who started the run: `local`, a token's id, or a JWT's issuer and subject. */
  readonly owner: string;
  /** What the run is found by in a list, masked. Default: the owner, with no name. */
  readonly caller?: { readonly id: string; readonly name?: string };
  readonly createdAt: number;
  /** For a named run, the id of the newest run of that name and workflow, if any. Another one is a conflict. */
  readonly replaces: string | undefined;
  /** What `countStarts` said when the start was judged. Another count is a conflict. */
  readonly expectedStarts?: StartWindow & { readonly count: number };
}

export interface StartWindow {
  readonly workflow: string;
  readonly owner: string;
  readonly since: number;
}

export interface RunRecord {
  readonly body: JsonObject;
  readonly status: string;
  readonly finished: boolean;
  /** Whether a person has something to do: an approval, a handoff or a write in doubt. */
  readonly needsPerson: boolean;
  readonly workflowDigest: string;
  readonly workflowPath: string | undefined;
  readonly updatedAt: number;
  /** When the run next has something due. */
  readonly wakeAt: number | undefined;
  readonly lease: Lease | undefined;
  readonly openWrites: readonly OpenWrite[];
  /** The writes about which the caller's other runs must read this one, each until a time. */
  readonly sharedWrites?: readonly { readonly fingerprint: string; readonly until: number }[];
}

export interface SharingQuery extends Pick<NewRun, "workflow" | "owner" | "name"> {
  readonly fingerprint: string;
  readonly now: number;
}

/** Says which process has a run's calls under way, and until when that may be believed. */
export interface Lease {
  readonly holder: string;
  readonly expiresAt: number;
}

export interface OpenWrite {
  readonly fingerprint: string;
  readonly inDoubt: boolean;
}

export interface Head {
  readonly revision: number;
  /** The number of the run's last event. */
  readonly step: number;
  readonly lease: Lease | undefined;
}

export interface StoredRun extends Head, Omit<RunRecord, "openWrites" | "sharedWrites"> {
  readonly id: string;
  readonly workflow: string;
  readonly name: string | undefined;
  readonly owner: string;
  readonly createdAt: number;
}

export interface RunFilter {
  readonly idPrefix?: string;
  readonly name?: string;
  /** A part of the name, or the start of the id, in any case. No character has a special meaning. */
  readonly search?: string;
  /** The id or the name with which the caller started the run. */
  readonly caller?: string;
  readonly workflow?: string;
  readonly status?: string;
  readonly needsPerson?: boolean;
  /** The id of the last run of the page before. */
  readonly before?: string;
  /** The id of a run. The list is then of the runs that were started next after it. */
  readonly after?: string;
  readonly limit?: number;
}

export interface ActiveRunsQuery {
  readonly workflow: string;
  readonly since: number;
  /** The `number` of the last run of the page before, or 0. */
  readonly after: number;
  readonly limit: number;
}

export interface NewEvent {
  readonly type: string;
  readonly time: number;
  readonly actor: string;
  /** Unless it is to `keep`, arguments, a result or a text over `LIMITS.recordedResultBytes` become an excerpt. */
  readonly data: JsonObject;
  /** Whether `data` will be needed verbatim, and so is also sealed when it holds a secret. */
  readonly keep?: boolean;
}

export interface StoredEvent extends Omit<NewEvent, "keep"> {
  readonly runId: string | null;
  /** Counts a run's events from 1. */
  readonly step: number;
  /** Orders the events of the whole ledger. */
  readonly position: number;
  readonly version: number;
  readonly hash: string;
}

export interface EventQuery {
  /** 1,000 unless given. */
  readonly limit?: number;
  readonly types?: readonly string[];
  /** Unseals the events that were kept verbatim. */
  readonly verbatim?: boolean;
  /** Only the events before this step. */
  readonly before?: number;
  /** Reads from the end, so that `limit` keeps the newest. */
  readonly newestFirst?: boolean;
}

export interface WorkflowVersion {
  readonly digest: string;
  readonly name: string;
  readonly definition: JsonObject;
}

export interface TokenGrant {
  readonly id: string;
  readonly role: Role;
  /** The person whom it stands for. Several tokens may have one name. */
  readonly name?: string | undefined;
  readonly groups?: string[];
  readonly claims?: JsonObject;
  readonly expiresAt?: number | undefined;
  readonly workflow?: string | undefined;
  /** The name of the one run that it may use. */
  readonly run?: string | undefined;
  readonly createdAt: number;
}

export interface Verification {
  /** `unknown` when the key is not at hand, and then `reason` and `hint` say why and what to do. */
  readonly verdict: "intact" | "broken" | "unknown";
  /** How many runs and events were checked. */
  readonly runs: number;
  readonly events: number;
  readonly findings: readonly Finding[];
  readonly reason?: string;
  readonly hint?: string;
}

export interface Finding {
  readonly runId: string | null;
  /**
   * `edited`: an event is not as it was written. `gap`: events are missing before a later one. `truncated`: the last
   * events are missing. `head_edited`: the record of where the chain ends is forged or gone, as after hiding a cut.
   * `run_edited`: the run's own record is changed or gone.
   */
  readonly kind: "edited" | "gap" | "truncated" | "head_edited" | "run_edited";
  /** The first step concerned; for `head_edited` and `run_edited`, the last step that is there. */
  readonly step: number;
  readonly message: string;
}
