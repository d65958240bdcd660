import type { Identity } from "../../common/identity.js";
import type { Json, JsonObject } from "../../common/json.js";
import {
  type Call,
  DEFAULT_TIMEOUT_MS,
  formatPath,
  type Path,
  type ToolResult,
  type Workflow,
} from "../../workflow/index.js";
import type { FileEdit, WriteRef } from "./events.js";
import {
  type Code,
  DONE,
  type Fault,
  LONGEST_MESSAGE,
  type Outcome,
  type Reply,
  shorten,
  textResult,
} from "./reply.js";

/** A call on its way through the gate. It is pending until `decide` has allowed or denied it, and then has sends. */
export type Job = PendingJob | DecidedJob;

type JobBase = {
  readonly id: string;
  readonly origin: "caller" | "step" | "undo" | "notify";
  readonly actor: string;
  /** Who `actor` is, unless that is the run's owner. */
  readonly identity?: Identity;
  /** The name that the caller used, or else the upstream's. */
  readonly tool: string;
  /** `Call.id`. A tool that `allow` passes through has none. */
  readonly call?: string;
  readonly use?: string;
  /** Whether it asks for a resource or a prompt, and not for a tool. */
  readonly relayed?: boolean;
  /** Whether the client performs it, so that it is done once it is allowed. */
  readonly native?: boolean;
  /** What a client's edit would do to each file, for the ledger alone. */
  readonly edits?: (FileEdit & { readonly path: string })[];
  /** The serial of the visit that offered the call. */
  readonly visit: number;
  /** The caller's own arguments, without the bound ones. */
  readonly given: JsonObject;
  readonly writes: boolean;
  /** A detached job's answer can't change the run, so it is not stored in the run. It exists only in its effects. */
  readonly detached: boolean;
  readonly asOperator?: boolean;
  /** The minion that is its caller. */
  readonly minion?: string;
  /** Whether its caller will wait for an approval. */
  readonly patient?: boolean;
  /** Whether its caller has stopped listening, so that the reply must be saved for a repeat of the call. */
  readonly unheard?: boolean;
};

export type PendingJob = JobBase & {
  /** Never present. It is declared so that `job.sends` tells the two phases apart. */
  readonly sends?: null;
  /** What its look-ups have found so far, by `requestKey`. */
  readonly facts?: Readonly<Record<string, Verdict>>;
  /** When its first look-up went out. Arguments take this for `now`, or a look-up that reads the clock would never end. */
  readonly askedAt?: number;
  /** For a client's own tool: all that its hook asked. */
  readonly request?: { readonly tool: string; readonly arguments: Json; readonly together?: Json[] };
};

export type DecidedJob = JobBase & {
  /** One for each item under `each`, one for each write of an undo, and otherwise one. */
  readonly sends: Send[];
  /** Whether `sends` are the items of an `each`. */
  readonly batch?: boolean;
  /** The marks that held for its caller when it was decided, in a workflow that has marks. */
  readonly marks?: string[];
  /** For an undo: where its rollback goes, and whether that leaves the run ended. */
  readonly restores?: Checkpoint;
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
  /** For the ledger alone. */
  readonly observed?: Observation[];
  /** Whether the ledger has this send's `call` event already. */
  readonly recorded?: boolean;
  /** Whether its result is that of the same write in another run, so that nothing was sent from this one. */
  readonly isCollected?: boolean;
  /** The write that this send undoes. */
  readonly undoes?: {
    readonly step: number;
    readonly tool: string;
    readonly call?: string;
    readonly job?: string;
    readonly item?: number;
  };
};

/** One send of a job, with its place. */
export interface SendRef {
  readonly job: DecidedJob;
  readonly index: number;
  readonly send: Send;
}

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
  readonly rule?: RuleRef;
};

/** The verdict of a call that the gate did not let through. */
export type Denial = Verdict & { readonly code: Code; readonly message: string; readonly rule: RuleRef };

/** A denial by what is only observed, which was passed over. `approval_pending` means that it would have asked. */
export type Observation = { rule: string; code: Code; message: string; cause?: string };

/**
 * A rule: an entry of `rules` by its name, a tool's own rule by its key, or a built-in check. `at` is its place, where
 * the file states it.
 */
export type RuleRef = { readonly name: string; readonly at?: Path[number][] };

/** The check that no state can lift. */
export const PROTECTED: RuleRef = { name: "protected" };

export function refusal(rule: RuleRef, code: Code, message: string, cause?: string): Denial {
  return { outcome: "refused", code, message, cause, rule };
}

export function ruleOf({ at }: Call, key: string): RuleRef {
  return { name: key, at: [...at, key] };
}

/** How an event names a rule: `refunds`, `states.open.tools.refund.require[0]` or `pawl.offer`. */
export function ruleId({ name, at = [] }: RuleRef): string {
  if (at[0] === "rules") return name;
  // A tool that `allow` passes through has no place of its own.
  return at.length > 1 ? formatPath(at) : `pawl.${name}`;
}

/** The states and variables of a run at one step of its history. */
export type Checkpoint = {
  readonly step: number;
  readonly state: string[];
  readonly vars: JsonObject;
  /** The steps that had written by then, in the visits then active. They are not taken again. */
  readonly writtenSteps: string[];
  /** The jobs that have written since. A rollback forgets their saved replies, so that they can be made again. */
  readonly laterJobs: string[];
  /** The run's reason for being frozen, if going back makes it untrue. */
  readonly outdatedFreeze?: string;
  /** The writes since then that the rollback leaves done. */
  readonly left?: WriteRef[];
};

/** Stands in for the rules of a call that has none: one by `allow`, `undo` or `notify`. */
export const NO_RULES: Call = {
  id: "",
  kind: "tool",
  name: "",
  state: "",
  with: {},
  lookUps: [],
  let: {},
  require: [],
  observed: [],
  onSuccess: { set: {}, goto: [] },
  timeoutMs: DEFAULT_TIMEOUT_MS,
  retry: 0,
  at: [],
};

export function callOf(workflow: Workflow, job: Job): Call {
  return (job.call !== undefined && workflow.calls.get(job.call)) || NO_RULES;
}

/** Ends the pending phase of a job. */
export function withSends(job: PendingJob, sends: Send[], batch?: true, marks?: DecidedJob["marks"]): DecidedJob {
  const decided = { ...job, facts: undefined, askedAt: undefined, sends, batch, marks };
  return decided;
}

export function withSend(job: DecidedJob, index: number, patch: Partial<Send>): DecidedJob {
  const send = job.sends[index];
  return send ? { ...job, sends: job.sends.with(index, { ...send, ...patch }) } : job;
}

export function readySend(use: string | undefined, args: JsonObject, named: JsonObject = {}): Send {
  return { status: "ready", use, arguments: args, named, tries: 0, sentAt: undefined, verdict: undefined };
}

/** A send that has its verdict without having gone out. */
export function unsent(args: JsonObject, verdict: Verdict, named: JsonObject = {}): Send {
  return { status: "done", arguments: args, named, tries: 0, verdict };
}

export function isFinished(job: DecidedJob): boolean {
  return job.sends.every(({ status }) => status === "done");
}

export function isUnderWay(job: Job): boolean {
  return !job.sends || job.sends.some(({ status }) => status === "sent");
}

export function wasSent(job: Job): boolean {
  return job.sends?.some(({ tries }) => tries > 0) ?? false;
}

/** Whether each of its sends is recorded as a call of its own. */
export function hasItems({ batch, origin }: DecidedJob): boolean {
  return batch === true || origin === "undo";
}

export function isFromClient({ origin, minion }: Job): boolean {
  return origin === "caller" && minion === undefined;
}

export function hasCaller({ origin }: Job): boolean {
  return origin === "caller" || origin === "undo";
}

export function replyOf({ outcome, code, message, result }: Verdict): Reply {
  return { outcome, code, result: result ?? textResult(message ?? DONE) };
}

/** Whether the tool itself reported success, but the workflow can't use its result. */
export function isUnusable({ code }: Pick<Verdict, "code">): boolean {
  return code === "invalid_output" || code === "state_failed";
}

export function toolSucceeded(verdict: Verdict): boolean {
  return verdict.outcome === "success" || isUnusable(verdict);
}

/** Whether a write that failed with this code is known not to have reached the upstream. */
export function neverArrived({ code }: Pick<Verdict, "code">): boolean {
  return code === "unavailable" || code === "circuit_open";
}

export function faultOf({
  code = "tool_error",
  message = "The call failed.",
}: Pick<Verdict, "code" | "message">): Fault {
  return { code, message: shorten(message, LONGEST_MESSAGE) };
}

/** Whether a call that ended so takes its `on_failure`. A caller's call that was refused or cancelled does not. */
export function leadsToOnFailure(origin: Job["origin"], { outcome, code }: Pick<Reply, "outcome" | "code">): boolean {
  if (outcome === "success" || outcome === "running" || isUnusable({ code })) return false;
  return origin === "step" || (outcome !== "refused" && code !== "cancelled");
}
