import type { Identity } from "../../common/identity.js";
import type { Json, JsonObject } from "../../common/json.js";
import type { CallerName } from "./caller.js";
import type { Job, Observation } from "./job.js";
import type { Code, Outcome } from "./reply.js";
import type { Ending } from "./run.js";

/** One send of one job: `job` alone, or `job` and `item` under `each`. */
type SendId = { job: string; item?: number; tool: string };

/** `index` is the place of its item, under `each`. */
type MinionId = { minion: string; state: string; index?: number };

/** One answer of a minion's model. */
export type MinionAnswer = {
  text: string;
  /** Arguments that are not JSON are given as their text. */
  calls: { tool: string; arguments: Json }[];
  isCutOff?: boolean;
  inputTokens: number;
  outputTokens: number;
  durationMs: number;
};

/** A model has not answered yet. With `message`, a try has just failed, and the next is in `retryInMs`. */
export type ModelDelay = { waitedMs: number; failedTries: number; message?: string; retryInMs?: number };

/** One change that a coding agent's edit makes to a file. For a `move`, `after` is the new path. */
export type FileEdit = {
  action: "write" | "replace" | "replace_all" | "delete" | "move";
  before?: string;
  after?: string;
};

/** A write, by the step at which it succeeded. */
export type WriteRef = { step: number; tool: string };

/** What each type of event records. */
export type EventData = {
  run_started: {
    workflow: string;
    digest: string;
    goal: string;
    vars: JsonObject;
    state: string[];
    model?: string;
    owner?: Identity;
  };
  /** A request of the run's owner came with another name, other groups or other claims. */
  caller_changed: { owner: Identity };
  run_ended: { status: Ending; reason?: string };
  workflow_changed: { from: string; to: string };
  /** `state` is the innermost states after it, and `entered` all the states that it entered. */
  transition: { from: string; to: string; cause: Cause; state: string[]; entered: string[]; job?: string };
  vars_set: { vars: JsonObject; job?: string };
  state_failed: { state: string; code: Code; message: string };

  intent: SendId & { use: string; arguments: JsonObject; undoes?: number };
  call: SendId & {
    origin: Job["origin"];
    minion?: string;
    call?: string;
    use?: string;
    /** As sent, bound ones included; for a call that was not sent, as given. */
    arguments: Json;
    /** What the caller gave, where that is less than was sent. */
    given?: JsonObject;
    /** Whether it asked for a resource or a prompt. `tool` is then MCP's method. */
    relayed?: boolean;
    /** Whether it was of one of the client's own tools. Success then means that the client was let go ahead. */
    native?: boolean;
    /** What a client's edit would do to the file. No rule reads it. */
    edits?: FileEdit[];
    /** Whether it was an operator's act. */
    asOperator?: boolean;
    writes?: boolean;
    outcome: Outcome;
    code?: Code;
    message?: string;
    cause?: string;
    /** The rule that refused it: the name of an entry of `rules`, the path of a tool's own rule, or `pawl.CHECK`. */
    rule?: string;
    /** What the rules that are only observed would have done to it. */
    observed?: Observation[];
    result?: Json;
    durationMs?: number;
    undoes?: number;
  };
  look_up: SendId & { use: string; arguments: JsonObject; outcome: Outcome; code?: Code; result?: Json };
  retry: SendId & { code?: Code; message?: string };
  /** A write in doubt was settled, by an operator or by its late answer. */
  resolved: SendId & { call?: string; outcome: Outcome; result?: Json; undoes?: number };
  /** An answer came for a write that was settled already. */
  late_answer: SendId & { outcome: Outcome; result?: Json };
  /** A caller was given the result of the identical write before it, made in this run or in `fromRun`. */
  handed_over: SendId & { arguments: JsonObject; outcome: Outcome; fromRun?: string };
  undo_saved: SendId & { use: string; arguments: JsonObject };

  approval_requested: {
    rule?: string;
    approval: string;
    tool: string;
    arguments: Json;
    by: string;
    message?: string;
    from?: string[];
    count?: number;
  };
  /** One of several people said yes, and `left` more must. */
  approval_signed: { approval: string; tool: string; person: string; left: number };
  approval_decided: {
    approval: string;
    tool: string;
    decision: "approved" | "denied";
    reason?: string;
    person?: string;
  };
  approval_closed: { approval: string; tool: string; status: "used" | "expired" | "stale" };
  /** An operator read the approval with nothing masked. */
  approval_revealed: { approval: string; tool: string };
  /** A user's answer came after the approval was closed, and did not count. */
  late_decision: { approval: string; tool?: string; decision: "approved" | "denied" };
  /** A server put a question to the user during a call. `content` is what they filled in. */
  server_question: {
    job: string;
    tool: string;
    server: string;
    message: string;
    url?: string;
    action: "accept" | "decline" | "cancel";
    content?: JsonObject;
  };

  model_assigned: { model: string };
  minion_started: MinionId & {
    model: string;
    instructions: string[];
    variables: string[];
    goal?: string;
    item?: Json;
    tools: string[];
  };
  minion_waiting: ModelDelay & { minion: string; model: string };
  minion_turn: MinionAnswer & { minion: string; turn: number };
  minion_ended: MinionId & {
    outcome: "success" | "failure" | "stopped";
    code?: Code;
    message?: string;
    turns: number;
    tokens: number;
    durationMs: number;
  };

  /** Set by a `rule`, for the run or for one `minion` alone; or `inherited` from another run of a conversation. */
  marked: { marks: string[]; rule?: string; job?: string; tool?: string; minion?: string; inherited?: true };
  unmarked: { marks: string[]; reason?: string; inherited?: true };

  frozen: { reason: string };
  resumed: { to?: string };
  /** `undone` and `left` are the writes since `to` that it took back, and that it left done. Format 1 has neither. */
  rolled_back: { to: number; state: string[]; vars: JsonObject; undone?: WriteRef[]; left?: WriteRef[] };
};

export type Cause = "goto" | "next" | "keywords" | "on_done" | "after" | "on_error" | "resume" | "rollback";
export type EventType = keyof EventData;

/** The operator or approver who acted, or else whom the run works for. Events of ledger format 1 have none. */
export type OfCaller = { caller?: CallerName };

export type RunEvent = {
  [Type in EventType]: {
    readonly type: Type;
    readonly time: number;
    readonly actor: string;
    readonly data: EventData[Type] & OfCaller;
  };
}[EventType];

export type PastEvent = RunEvent & { readonly step: number };

/** The events that a run later needs verbatim. */
export const KEPT_VERBATIM: ReadonlySet<EventType> = new Set([
  "run_started",
  "caller_changed",
  "vars_set",
  "undo_saved",
  "rolled_back",
]);

/** The actor of whatever the rules do by themselves. */
export const PAWL = "pawl";

/** Whether a `call` event says that its write was put in doubt. */
export function leavesDoubt({ writes, code }: EventData["call"]): boolean {
  return writes === true && (code === "in_doubt" || code === "too_large");
}
