// What every front end says of each type of event. Nothing behind this file imports from Node, so the cockpit shares it.
import { counted } from "../../common/counted.js";
import { type EventType, leavesDoubt, PAWL } from "../../states/model/events.js";
import type { LogEvent } from "../types.js";
import {
  assignment,
  dim,
  ending,
  minion,
  note,
  type Part,
  type Parts,
  states,
  strong,
  text,
  tool,
  value,
  verdict,
} from "./line.js";
import { ENDING_TONES, glimpse, OUTCOMES, type Summary, VERBS, wouldHave } from "./summary.js";

const IN_ANOTHER_RUN = "in another run of the conversation";

/** A line has all the facts, for a log. A summary has a few words, for a view that shows the event itself beside it. */
interface Describer<Type extends EventType> {
  line(event: LogEvent<Type>): Parts;
  summary(event: LogEvent<Type>): Summary;
}

const DESCRIBERS: { readonly [Type in EventType]: Describer<Type> } = {
  run_started: {
    line: ({ workflow, state, goal }) => [strong(workflow), states(state), goal && `goal ${value(goal)}`],
    summary: ({ state, goal }) => ({ icon: "start", verb: "Started in", name: state.join(", "), detail: goal }),
  },
  caller_changed: {
    line: ({ owner: { id, name, groups, claims } }) => [strong(name ?? id), value({ groups, claims })],
    summary: ({ owner }) => ({ icon: "edit", verb: "New groups or claims for", name: owner.name ?? owner.id }),
  },
  run_ended: {
    line: ({ status, reason }) => [verdict(status), note(reason)],
    summary: ({ status, reason }) => ({
      icon: "end",
      tone: ENDING_TONES[status],
      verb: `Run ${status}`,
      detail: reason,
    }),
  },
  workflow_changed: {
    line: ({ from, to }) => [`version ${text(from.slice(0, 12))} → ${text(to.slice(0, 12))}`],
    summary: () => ({ icon: "edit", verb: "The workflow file changed" }),
  },
  transition: {
    line: ({ from, to, cause }) => [text(from), "→", strong(to), note(cause)],
    summary: ({ from, to, cause }) => ({
      icon: "move",
      tone: "accent",
      verb: "Entered",
      name: to,
      detail: `from ${from}, by ${cause}`,
    }),
  },
  vars_set: {
    line: ({ vars }) => [Object.entries(vars).map(assignment).join(", ")],
    summary: ({ vars }) => ({ icon: "variables", verb: "Set", detail: glimpse(vars) }),
  },
  state_failed: {
    line: ({ state, code, message }) => [strong(state), text(`${code}: ${message}`)],
    summary: ({ state, code, message }) => ({
      icon: "alert",
      tone: "bad",
      verb: "Failed in",
      name: state,
      code,
      detail: message,
    }),
  },

  intent: {
    line: (event) => [tool(event), value(event.arguments)],
    summary: ({ tool, use }) => ({
      icon: "send",
      verb: "Sending",
      name: tool,
      detail: use === tool ? undefined : `to ${use}`,
    }),
  },
  call: {
    line: (event) => [
      tool(event),
      event.origin !== "caller" && note(event.undoes ? `undoes step ${event.undoes}` : event.origin),
      value(event.arguments),
      ...(event.observed ?? []).map((one) => note(`observed: ${wouldHave(one)}`)),
      ...ending(event),
      event.durationMs !== undefined && dim(`${event.durationMs} ms`),
    ],
    summary: (event) => ({
      ...OUTCOMES[event.outcome],
      // A write in doubt may well have happened, so it must not read as one that failed.
      verb: leavesDoubt(event) ? "Unsure of" : VERBS[event.outcome],
      name: event.tool,
      code: event.code,
      observed: event.observed?.map(wouldHave).join("; "),
      detail: glimpse(event.arguments) || event.message,
    }),
  },
  look_up: {
    line: (event) => [text(event.use), value(event.arguments), note(`for ${event.tool}`), ...ending(event)],
    summary: ({ use, code, arguments: given }) => ({
      icon: "look_up",
      tone: code && "bad",
      verb: "Looked up",
      name: use,
      code,
      detail: glimpse(given),
    }),
  },
  retry: {
    line: (event) => [tool(event), note(event.code), event.message && text(event.message)],
    summary: ({ tool, code, message }) => ({
      icon: "repeat",
      tone: "warn",
      verb: "Retrying",
      name: tool,
      code,
      detail: message,
    }),
  },
  resolved: {
    line: (event) => [tool(event), ...ending(event)],
    summary: ({ tool, outcome }) => ({
      ...OUTCOMES[outcome],
      verb: "Settled",
      name: tool,
      detail: outcome === "success" ? "as done" : "as not done",
    }),
  },
  late_answer: {
    line: (event) => [tool(event), ...ending(event)],
    summary: ({ tool, outcome }) => ({
      icon: "wait",
      tone: "warn",
      verb: "Late answer to",
      name: tool,
      detail: outcome,
    }),
  },
  handed_over: {
    line: (event) => [
      tool(event),
      value(event.arguments),
      ...ending(event),
      note(`of the same call before${event.fromRun ? `, in the run ${event.fromRun}` : ""}`),
    ],
    summary: ({ tool }) => ({
      icon: "repeat",
      verb: "Repeated",
      name: tool,
      detail: "given the earlier result, and not sent again",
    }),
  },
  undo_saved: {
    line: (event) => [tool(event), `can be undone by ${text(event.use)}`, value(event.arguments)],
    summary: ({ tool, use }) => ({ icon: "saved", verb: "Saved an undo for", name: tool, detail: use }),
  },

  approval_requested: {
    line: (event) => [text(event.approval), tool(event), value(event.arguments), note(`asks the ${event.by}`)],
    summary: ({ tool, message, arguments: given }) => ({
      icon: "question",
      tone: "warn",
      verb: "Asked to approve",
      name: tool,
      detail: message ?? glimpse(given),
    }),
  },
  approval_signed: {
    line: (event) => [text(event.approval), tool(event), note(`${event.left} more must approve`)],
    summary: ({ tool, person, left }) => ({
      icon: "approved",
      verb: "One yes for",
      name: tool,
      detail: `by ${person}; ${left} more must approve`,
    }),
  },
  approval_decided: {
    line: (event) => [text(event.approval), tool(event), text(event.decision), note(event.reason)],
    summary: ({ tool, decision, reason, actor, person = actor }) => ({
      ...(decision === "approved"
        ? { icon: "approved", tone: "good", verb: "Approved" }
        : { icon: "denied", tone: "bad", verb: "Denied" }),
      name: tool,
      detail: reason ?? `by ${person}`,
    }),
  },
  approval_closed: {
    line: (event) => [text(event.approval), tool(event), text(event.status)],
    summary: ({ tool, status }) => ({
      icon: status === "used" ? "approved" : "void",
      verb: `Approval ${status} for`,
      name: tool,
    }),
  },
  approval_revealed: {
    line: (event) => [text(event.approval), tool(event)],
    summary: ({ tool, actor }) => ({
      icon: "reveal",
      verb: "Revealed the secrets of",
      name: tool,
      detail: `by ${actor}`,
    }),
  },
  late_decision: {
    line: ({ approval, tool: name, decision }) => [
      text(approval),
      name && strong(name),
      text(decision),
      note("too late to count"),
    ],
    summary: ({ approval, tool = approval, decision, actor }) => ({
      icon: "void",
      tone: "warn",
      verb: `Too late to count: ${decision}`,
      name: tool,
      detail: `by ${actor}`,
    }),
  },
  server_question: {
    line: (event) => [
      tool(event),
      text(event.server),
      `asked ${value(event.message)}`,
      text(event.action),
      event.content && value(event.content),
    ],
    summary: ({ server, message, action }) => ({
      icon: "question",
      verb: "Asked by",
      name: server,
      code: action,
      detail: message,
    }),
  },

  model_assigned: {
    line: ({ model }) => [strong(model), "stands in for the client"],
    summary: ({ model }) => ({ icon: "minion", verb: "Assigned to", name: model }),
  },
  minion_started: {
    line: (event) => [
      ...minion(event),
      `on ${text(event.model)}, with ${text(event.tools.join(", ") || "no tools")}`,
      event.item !== undefined && `item ${value(event.item)}`,
    ],
    summary: ({ state, model, item }) => ({
      icon: "minion",
      verb: "Minion in",
      name: state,
      detail: item === undefined ? model : glimpse(item),
    }),
  },
  minion_turn: {
    line: (event) => [
      `turn ${event.turn}`,
      event.text && value(event.text),
      event.calls.length > 0 && `calls ${text(event.calls.map((call) => call.tool).join(", "))}`,
      event.isCutOff && note("cut off"),
      dim(`${event.inputTokens} + ${event.outputTokens} tokens, ${event.durationMs} ms`),
    ],
    summary: ({ turn, text, calls }) => ({
      icon: "message",
      verb: `Turn ${turn}`,
      detail: text || `calls ${calls.map(({ tool }) => tool).join(", ") || "nothing"}`,
    }),
  },
  minion_ended: {
    line: (event) => [
      ...minion(event),
      ...ending(event),
      dim(`${counted(event.turns, "turn")}, ${event.tokens} tokens, ${event.durationMs} ms`),
    ],
    summary: ({ outcome, code, message, turns, tokens }) => ({
      icon: "minion",
      tone: outcome === "failure" ? "bad" : undefined,
      verb: { success: "Minion finished", failure: "Minion failed", stopped: "Minion stopped" }[outcome],
      code,
      detail: message ?? `${counted(turns, "turn")}, ${counted(tokens, "token")}`,
    }),
  },

  marked: {
    line: (event) => [text(event.marks.join(", ")), note(whyMarked(event))],
    summary: (event) => ({
      icon: "frozen",
      tone: "warn",
      verb: "Marked",
      name: event.marks.join(", "),
      detail: whyMarked(event),
    }),
  },
  unmarked: {
    line: ({ marks, reason, inherited }) => [text(marks.join(", ")), note(inherited ? IN_ANOTHER_RUN : reason)],
    summary: ({ marks, actor, inherited }) => ({
      icon: "start",
      tone: "accent",
      verb: "Unmarked",
      name: marks.join(", "),
      detail: inherited ? IN_ANOTHER_RUN : `by ${actor}`,
    }),
  },
  frozen: {
    line: ({ reason }) => [text(reason)],
    summary: ({ reason }) => ({ icon: "frozen", tone: "cold", verb: "Frozen", detail: reason }),
  },
  resumed: {
    line: ({ to }) => [to && states([to])],
    summary: ({ to, actor }) => ({
      icon: "start",
      tone: "accent",
      verb: to ? "Resumed in" : "Resumed",
      name: to,
      detail: `by ${actor}`,
    }),
  },
  rolled_back: {
    line: ({ to, state }) => [`to step ${to}`, states(state)],
    summary: ({ to, actor }) => ({
      icon: "rollback",
      tone: "warn",
      verb: `Rolled back to step ${to}`,
      detail: `by ${actor}`,
    }),
  },
};

/** For a type that a newer pawl has written to a shared ledger. */
const UNKNOWN: Describer<EventType> = {
  line: ({ step, time, type, actor, caller, ...data }) => [value(data)],
  summary: ({ type }) => ({ icon: "unknown", name: type }),
};

function describerOf<Type extends EventType>(type: Type): Describer<Type> {
  return Object.hasOwn(DESCRIBERS, type) ? DESCRIBERS[type] : UNKNOWN;
}

/** What follows the event's type in a log. Its parts are printable, and long values are cut and say so. */
export function lineOf(event: LogEvent): Part[] {
  const { actor, caller } = event;
  const who = caller?.name === undefined ? actor : `${actor} (${caller.name})`;
  const parts = [...describerOf(event.type).line(event), actor !== PAWL && dim(`by ${text(who)}`)];
  return parts.flatMap((part) => part || []);
}

export function summaryOf(event: LogEvent): Summary {
  return describerOf(event.type).summary(event);
}

function whyMarked({ rule, tool, minion }: { rule?: string; tool?: string; minion?: string }): string {
  if (rule === undefined) return IN_ANOTHER_RUN;
  return `by the rule ${rule}, at ${tool}${minion ? `, for ${minion} alone` : ""}`;
}
