import { counted } from "../../common/counted.js";
import type { Json } from "../../common/json.js";
import { printable } from "../../common/printable.js";
import type { LogEvent } from "../../operator/client.js";
import { type EventType, PAWL } from "../../states/index.js";
import { localTime, paint, paintStatus } from "../output.js";

const LONGEST_VALUE = 160;
const TYPE_WIDTH = "approval_requested".length;

/** What is false, empty or absent is left out of the line. */
type Parts = (string | false | undefined)[];

const PARTS_OF: { readonly [Type in EventType]: (event: LogEvent<Type>) => Parts } = {
  run_started: ({ workflow, state, goal }) => [strong(workflow), states(state), goal && `goal ${value(goal)}`],
  run_ended: ({ status, reason }) => [paintStatus(text(status)), note(reason)],
  workflow_changed: ({ from, to }) => [`version ${text(from.slice(0, 12))} → ${text(to.slice(0, 12))}`],
  transition: ({ from, to, cause }) => [text(from), "→", strong(to), note(cause)],
  vars_set: ({ vars }) => [Object.entries(vars).map(assignment).join(", ")],
  state_failed: ({ state, code, message }) => [strong(state), text(`${code}: ${message}`)],

  intent: (event) => [tool(event), value(event.arguments)],
  call: (event) => [
    tool(event),
    event.origin !== "caller" && note(event.undoes ? `undoes step ${event.undoes}` : event.origin),
    value(event.arguments),
    ...ending(event),
    event.durationMs !== undefined && paint("dim", `${event.durationMs} ms`),
  ],
  look_up: (event) => [text(event.use), value(event.arguments), note(`for ${event.tool}`), ...ending(event)],
  retry: (event) => [tool(event), note(event.code), event.message && text(event.message)],
  resolved: (event) => [tool(event), ...ending(event)],
  late_answer: (event) => [tool(event), ...ending(event)],
  handed_over: (event) => [tool(event), value(event.arguments), ...ending(event), note("of the same call before")],
  undo_saved: (event) => [tool(event), `can be undone by ${text(event.use)}`, value(event.arguments)],

  approval_requested: (event) => [
    text(event.approval),
    tool(event),
    value(event.arguments),
    note(`asks the ${event.by}`),
  ],
  approval_decided: (event) => [text(event.approval), tool(event), text(event.decision), note(event.reason)],
  approval_closed: (event) => [text(event.approval), tool(event), text(event.status)],
  approval_revealed: (event) => [text(event.approval), tool(event)],
  late_decision: ({ approval, tool: name, decision }) => [
    text(approval),
    name && strong(name),
    text(decision),
    note("too late to count"),
  ],

  model_assigned: ({ model }) => [strong(model), "stands in for the client"],
  minion_started: (event) => [
    minion(event),
    `on ${text(event.model)}, with ${text(event.tools.join(", ") || "no tools")}`,
    event.item !== undefined && `item ${value(event.item)}`,
  ],
  minion_turn: (event) => [
    `turn ${event.turn}`,
    event.text && value(event.text),
    event.calls.length > 0 && `calls ${text(event.calls.map((call) => call.tool).join(", "))}`,
    event.isCutOff && note("cut off"),
    paint("dim", `${event.inputTokens} + ${event.outputTokens} tokens, ${event.durationMs} ms`),
  ],
  minion_ended: (event) => [
    minion(event),
    ...ending(event),
    paint("dim", `${counted(event.turns, "turn")}, ${event.tokens} tokens, ${event.durationMs} ms`),
  ],

  frozen: ({ reason }) => [text(reason)],
  resumed: ({ to }) => [to && states([to])],
  rolled_back: ({ to, state }) => [`to step ${to}`, states(state)],
};

export function eventLine(event: LogEvent, stepWidth: number): string {
  const when = paint("dim", `${String(event.step).padStart(stepWidth)}  ${localTime(event.time)}`);
  return `${when}  ${text(event.type).padEnd(TYPE_WIDTH)}  ${eventDetails(event)}`.trimEnd();
}

/** What follows the type. Long values are cut, and say so. */
export function eventDetails(event: LogEvent): string {
  const parts = [...partsOf(event), event.actor !== PAWL && paint("dim", `by ${text(event.actor)}`)];
  return parts.filter(Boolean).join(" ");
}

function partsOf<Type extends EventType>(event: LogEvent<Type>): Parts {
  const { step, time, type, actor, ...data } = event;
  const known: Type = type;
  // A newer pawl may share the ledger.
  return Object.hasOwn(PARTS_OF, known) ? PARTS_OF[known](event) : [value(data)];
}

function ending(event: { outcome: string; code?: string; message?: string; cause?: string; result?: Json }): Parts {
  const { outcome, code, message, cause, result } = event;
  const said = message ? text(message) : result !== undefined && value(result);
  return ["→", paintStatus(text(outcome)), note(code), said, note(cause)];
}

function tool({ tool: name, item }: { tool: string; item?: number }): string {
  return strong(item === undefined ? name : `${name}[${item}]`);
}

function minion({ minion: id, state, index }: { minion: string; state: string; index?: number }): string {
  return `${tool({ tool: state, item: index })} ${note(id)}`;
}

function states(names: readonly string[]): string {
  return names.length ? `in ${text(names.join(", "))}` : "";
}

function assignment([name, assigned]: [string, Json]): string {
  return `${text(name)} = ${value(assigned)}`;
}

function strong(foreign: string): string {
  return paint("bold", text(foreign));
}

function note(foreign: string | undefined): string {
  return foreign ? paint("dim", `(${text(foreign)})`) : "";
}

function value(json: unknown): string {
  return text(JSON.stringify(json));
}

function text(foreign: string): string {
  const more = foreign.length - LONGEST_VALUE;
  return printable(more > 0 ? `${foreign.slice(0, LONGEST_VALUE)}… [${more} more; see --json]` : foreign);
}
