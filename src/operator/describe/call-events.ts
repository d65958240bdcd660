import { leavesDoubt } from "../../states/model/events.js";
import type { LogEvent } from "../types.js";
import { describeEdit, outputOf, subjectOf } from "./coding.js";
import type { Describers } from "./describer.js";
import { dim, ending, note, type Part, payload, text, tool } from "./line.js";
import { glimpseOfCall, type Look, lookOfCall, OUTCOME_LOOKS, wouldHave } from "./summary.js";

export const CALL_EVENTS = {
  intent: {
    line: (event) => [tool(event), undoNote(event), payload(event, "arguments")],
    summary: ({ tool, use, undoes }) =>
      undoes === undefined
        ? { icon: "send", verb: "Sending", name: tool, detail: use === tool ? undefined : `to ${use}` }
        : { icon: "undo", verb: `Undoing step ${undoes} with`, name: tool },
  },
  call: {
    line: (event) => [
      tool(event),
      undoNote(event) || (event.origin !== "caller" && note(event.origin)),
      payload(event, "arguments"),
      ...(event.edits ?? []).map((edit) => note(describeEdit(edit))),
      ...(event.observed ?? []).map((one) => note(`observed: ${wouldHave(one)}`)),
      ...ending(event),
      note(event.rule && `rule ${event.rule}`),
      event.durationMs !== undefined && dim(`${event.durationMs} ms`),
    ],
    summary: (event) => ({
      ...lookOf(event),
      name: event.tool,
      code: event.code ?? exitCodeOf(event),
      rule: event.rule && `rule ${event.rule}`,
      observed: event.observed?.map(wouldHave).join("; "),
      detail: glimpseOfCall(event) || event.message,
    }),
  },
  look_up: {
    line: (event) => [text(event.use), payload(event, "arguments"), note(`for ${event.tool}`), ...ending(event)],
    summary: (event) => ({
      icon: "look_up",
      tone: event.code && "bad",
      verb: "Looked up",
      name: event.use,
      code: event.code,
      detail: glimpseOfCall(event),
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
    line: (event) => [tool(event), undoNote(event), ...ending(event)],
    summary: ({ tool, outcome, undoes }) => ({
      ...OUTCOME_LOOKS[outcome],
      verb: undoes === undefined ? "Settled" : `Settled the undo of step ${undoes} by`,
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
      payload(event, "arguments"),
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
    line: (event) => [tool(event), `can be undone by ${text(event.use)}`, payload(event, "arguments")],
    summary: ({ tool, use }) => ({ icon: "saved", verb: "Saved an undo for", name: tool, detail: use }),
  },
} satisfies Partial<Describers>;

function undoNote({ undoes }: { undoes?: number }): Part {
  return undoes === undefined ? "" : note(`undoes step ${undoes}`);
}

function lookOf(event: LogEvent<"call">): Look {
  const exitCode = event.outcome === "success" && !event.native ? commandOutputOf(event)?.exitCode : undefined;
  if (exitCode !== undefined && event.undoes === undefined)
    return { icon: "command", tone: exitCode === 0 ? "good" : "warn", verb: "Ran" };
  const look = lookOfCall({ ...event, inDoubt: leavesDoubt(event) });
  return event.edits && look.icon === "success" ? { ...look, icon: "edit" } : look;
}

function exitCodeOf(event: LogEvent<"call">): string | undefined {
  const output = commandOutputOf(event);
  return output && `exit ${output.exitCode}`;
}

function commandOutputOf(event: LogEvent<"call">) {
  return subjectOf(event)?.kind === "command" ? outputOf(event.result) : undefined;
}
