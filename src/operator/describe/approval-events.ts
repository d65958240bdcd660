import type { Describers } from "./describer.js";
import { note, payload, strong, text, tool, value } from "./line.js";
import { glimpseOfCall } from "./summary.js";

export const APPROVAL_EVENTS = {
  approval_requested: {
    line: (event) => [text(event.approval), tool(event), payload(event, "arguments"), note(`asks the ${event.by}`)],
    summary: (event) => ({
      icon: "question",
      tone: "warn",
      verb: "Asked to approve",
      name: event.tool,
      detail: event.message ?? glimpseOfCall(event),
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
} satisfies Partial<Describers>;
