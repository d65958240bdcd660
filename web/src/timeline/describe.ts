import {
  Archive,
  ArrowRight,
  Ban,
  Bot,
  Braces,
  Check,
  Circle,
  CircleAlert,
  Eye,
  FileDiff,
  Flag,
  History,
  Hourglass,
  type LucideIcon,
  MessageSquare,
  Play,
  RotateCw,
  Search,
  Send,
  ShieldCheck,
  ShieldOff,
  ShieldQuestion,
  ShieldX,
  Snowflake,
  X,
} from "lucide-react";
import { counted } from "../../../src/common/counted.js";
import { isJsonObject, type Json } from "../../../src/common/json.js";
import { leavesDoubt } from "../../../src/operator/types.js";
import type { LogEvent } from "../api/client.js";
import { STATUS_LOOKS, type Tone } from "../ui/badge.js";

/** An event in a few words: `verb`, then the tool or state that it is about, then `detail` as far as there is room. */
export interface Description {
  readonly icon: LucideIcon;
  readonly tone?: Tone;
  readonly verb?: string;
  readonly name?: string;
  readonly code?: string;
  readonly detail?: string;
}

type Describers = { readonly [Type in LogEvent["type"]]: (event: LogEvent<Type>) => Description };

const OUTCOMES = {
  success: { icon: Check, tone: "good" },
  failure: { icon: X, tone: "bad" },
  refused: { icon: Ban, tone: "bad" },
  running: { icon: Hourglass, tone: "warn" },
} as const;

const VERBS = { success: "Called", failure: "Failed", refused: "Refused", running: "Held" };

const DESCRIBERS: Describers = {
  run_started: ({ state, goal }) => ({ icon: Play, verb: "Started in", name: state.join(", "), detail: goal }),
  run_ended: ({ status, reason }) => ({
    icon: Flag,
    tone: STATUS_LOOKS[status].tone,
    verb: `Run ${status}`,
    detail: reason,
  }),
  workflow_changed: () => ({ icon: FileDiff, verb: "The workflow file changed" }),
  transition: ({ from, to, cause }) => ({
    icon: ArrowRight,
    tone: "accent",
    verb: "Entered",
    name: to,
    detail: `from ${from}, by ${cause}`,
  }),
  vars_set: ({ vars }) => ({ icon: Braces, verb: "Set", detail: glimpse(vars) }),
  state_failed: ({ state, code, message }) => ({
    icon: CircleAlert,
    tone: "bad",
    verb: "Failed in",
    name: state,
    code,
    detail: message,
  }),

  intent: ({ tool, use }) => ({
    icon: Send,
    verb: "Sending",
    name: tool,
    detail: use === tool ? undefined : `to ${use}`,
  }),
  call: (event) => ({
    ...OUTCOMES[event.outcome],
    // A write in doubt may well have happened, so it must not read as one that failed.
    verb: leavesDoubt(event) ? "Unsure of" : VERBS[event.outcome],
    name: event.tool,
    code: event.code,
    detail: glimpse(event.arguments) || event.message,
  }),
  look_up: ({ use, code, arguments: given }) => ({
    icon: Search,
    tone: code && "bad",
    verb: "Looked up",
    name: use,
    code,
    detail: glimpse(given),
  }),
  retry: ({ tool, code, message }) => ({
    icon: RotateCw,
    tone: "warn",
    verb: "Retrying",
    name: tool,
    code,
    detail: message,
  }),
  resolved: ({ tool, outcome }) => ({
    ...OUTCOMES[outcome],
    verb: "Settled",
    name: tool,
    detail: outcome === "success" ? "as done" : "as not done",
  }),
  late_answer: ({ tool, outcome }) => ({
    icon: Hourglass,
    tone: "warn",
    verb: "Late answer to",
    name: tool,
    detail: outcome,
  }),
  handed_over: ({ tool }) => ({
    icon: RotateCw,
    verb: "Repeated",
    name: tool,
    detail: "given the earlier result, and not sent again",
  }),
  undo_saved: ({ tool, use }) => ({ icon: Archive, verb: "Saved an undo for", name: tool, detail: use }),

  approval_requested: ({ tool, message, arguments: given }) => ({
    icon: ShieldQuestion,
    tone: "warn",
    verb: "Asked to approve",
    name: tool,
    detail: message ?? glimpse(given),
  }),
  approval_decided: ({ tool, decision, reason, actor }) => ({
    ...(decision === "approved"
      ? { icon: ShieldCheck, tone: "good", verb: "Approved" }
      : { icon: ShieldX, tone: "bad", verb: "Denied" }),
    name: tool,
    detail: reason ?? `by ${actor}`,
  }),
  approval_closed: ({ tool, status }) => ({
    icon: status === "used" ? ShieldCheck : ShieldOff,
    verb: `Approval ${status} for`,
    name: tool,
  }),
  approval_revealed: ({ tool, actor }) => ({
    icon: Eye,
    verb: "Revealed the secrets of",
    name: tool,
    detail: `by ${actor}`,
  }),
  late_decision: ({ approval, tool = approval, decision, actor }) => ({
    icon: ShieldOff,
    tone: "warn",
    verb: `Too late to count: ${decision}`,
    name: tool,
    detail: `by ${actor}`,
  }),

  model_assigned: ({ model }) => ({ icon: Bot, verb: "Assigned to", name: model }),
  minion_started: ({ state, model, item }) => ({
    icon: Bot,
    verb: "Minion in",
    name: state,
    detail: item === undefined ? model : glimpse(item),
  }),
  minion_turn: ({ turn, text, calls }) => ({
    icon: MessageSquare,
    verb: `Turn ${turn}`,
    detail: text || `calls ${calls.map(({ tool }) => tool).join(", ") || "nothing"}`,
  }),
  minion_ended: ({ outcome, code, message, turns, tokens }) => ({
    icon: Bot,
    tone: outcome === "failure" ? "bad" : undefined,
    verb: { success: "Minion finished", failure: "Minion failed", stopped: "Minion stopped" }[outcome],
    code,
    detail: message ?? `${counted(turns, "turn")}, ${counted(tokens, "token")}`,
  }),

  frozen: ({ reason }) => ({ icon: Snowflake, tone: "cold", verb: "Frozen", detail: reason }),
  resumed: ({ to, actor }) => ({
    icon: Play,
    tone: "accent",
    verb: to ? "Resumed in" : "Resumed",
    name: to,
    detail: `by ${actor}`,
  }),
  rolled_back: ({ to, actor }) => ({
    icon: History,
    tone: "warn",
    verb: `Rolled back to step ${to}`,
    detail: `by ${actor}`,
  }),
};

export function describe<Type extends LogEvent["type"]>(event: LogEvent<Type>): Description {
  const type: Type = event.type;
  // A newer pawl may share the ledger.
  return Object.hasOwn(DESCRIBERS, type) ? DESCRIBERS[type](event) : { icon: Circle, name: type };
}

function glimpse(value: Json): string {
  if (!isJsonObject(value)) return JSON.stringify(value);
  return Object.entries(value)
    .map(([name, inner]) => `${name}: ${JSON.stringify(inner)}`)
    .join(", ");
}
