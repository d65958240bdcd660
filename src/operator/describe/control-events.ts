import type { Describers } from "./describer.js";
import { note, states, text } from "./line.js";
import { describeWrites } from "./rollbacks.js";

const IN_ANOTHER_RUN = "in another run of the conversation";

export const CONTROL_EVENTS = {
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
    line: (event) => [`to step ${event.to}`, states(event.state), ...describeWrites(event).map(note)],
    summary: (event) => ({
      icon: "rollback",
      tone: "warn",
      verb: `Rolled back to step ${event.to}`,
      detail: [...describeWrites(event), `by ${event.actor}`].join(" · "),
    }),
  },
} satisfies Partial<Describers>;

function whyMarked({ rule, tool, minion }: { rule?: string; tool?: string; minion?: string }): string {
  if (rule === undefined) return IN_ANOTHER_RUN;
  return `by the rule ${rule}, at ${tool}${minion ? `, for ${minion} alone` : ""}`;
}
