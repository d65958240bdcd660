import type { Describers } from "./describer.js";
import { assignment, note, states, strong, text, value, verdict } from "./line.js";
import { ENDING_TONES, glimpse } from "./summary.js";

export const RUN_EVENTS = {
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
} satisfies Partial<Describers>;
