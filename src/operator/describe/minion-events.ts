import { counted } from "../../common/counted.js";
import type { ModelDelay } from "../../states/model/events.js";
import type { Describers } from "./describer.js";
import { dim, ending, minion, note, payload, strong, text, value } from "./line.js";
import { glimpse } from "./summary.js";

export const MINION_EVENTS = {
  model_assigned: {
    line: ({ model }) => [strong(model), "stands in for the client"],
    summary: ({ model }) => ({ icon: "minion", verb: "Assigned to", name: model }),
  },
  minion_started: {
    line: (event) => [
      ...minion(event),
      `on ${text(event.model)}, with ${text(event.tools.join(", ") || "no tools")}`,
      event.item !== undefined && `item ${payload(event, "item")}`,
    ],
    summary: ({ state, model, item }) => ({
      icon: "minion",
      verb: "Minion in",
      name: state,
      detail: item === undefined ? model : glimpse(item),
    }),
  },
  minion_waiting: {
    line: (event) => [strong(event.model), describeDelay(event), event.message && text(event.message)],
    summary: (event) => ({
      icon: event.message ? "repeat" : "wait",
      tone: "warn",
      verb: event.message ? "Retrying" : "Waiting for",
      name: event.model,
      code: event.message?.match(/HTTP \d{3}/)?.[0],
      detail: [describeDelay(event), event.message].filter(Boolean).join(": "),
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
} satisfies Partial<Describers>;

function describeDelay({ waitedMs, failedTries, retryInMs }: ModelDelay): string {
  if (retryInMs === undefined) return `no answer for ${seconds(waitedMs)}`;
  return `try ${failedTries} failed, and the next is in ${seconds(retryInMs)}`;
}

function seconds(ms: number): string {
  return `${(ms / 1000).toLocaleString("en", { maximumFractionDigits: 1 })} s`;
}
