import type { Identity } from "../../../common/identity.js";
import type { Json, JsonObject } from "../../../common/json.js";
import { type RunEvent, shorten } from "../../../states/index.js";
import { type Claim, ROOT } from "../../../workflow/index.js";
import type { Ending } from "../explore/move.js";
import type { Breach } from "../monitor.js";

const LONGEST_VALUE = 200;

export function show(value: Json): string {
  return shorten(JSON.stringify(value), LONGEST_VALUE);
}

export function withArguments(args: Json | undefined): string {
  return args === undefined || show(args) === "{}" ? "" : ` with ${show(args)}`;
}

export function tellBeginning(states: readonly string[], goal: string, fromEnvironment: JsonObject): string {
  const sentences = [
    states.length && states[0] !== ROOT ? `A run begins in ${states.join(" and ")}.` : "A run begins.",
    goal && `Its goal is ${show(goal)}.`,
    Object.keys(fromEnvironment).length && `The environment gives it ${show(fromEnvironment)}.`,
  ];
  return sentences.filter(Boolean).join(" ");
}

export function tellCaller(identity: Identity): string {
  return `The caller is ${show(identity)}.`;
}

export function tellEnding(use: string, ending: Ending, result: Json): string {
  const said = show(result) === "{}" ? "" : ` and returns ${show(result)}`;
  const words: Record<Ending, string> = {
    success: `${use} succeeds${said}.`,
    error: `${use} reports an error${said}.`,
    lost: `${use} does not answer in time.`,
    unsent: `${use} can't be reached.`,
    cancelled: `The call of ${use} is cancelled before it leaves.`,
    "lost and cancelled": `The call of ${use} is cancelled after it has left.`,
    "too large": `The answer of ${use} is too large.`,
  };
  return words[ending];
}

/** What the gate made of an input. */
export function tellEvents(events: readonly RunEvent[]): string[] {
  return events.flatMap(({ type, data }) => {
    switch (type) {
      case "vars_set":
        return `Now ${Object.entries(data.vars)
          .map(([name, value]) => `${name} is ${show(value)}`)
          .join(", ")}.`;
      case "transition":
        return `The run moves to ${data.to}${data.cause === "on_error" || data.cause === "after" ? `, by ${data.cause}` : ""}.`;
      case "state_failed":
        return `The state ${data.state} fails: ${data.message.replace(/\.?$/, ".")}`;
      case "marked":
        return data.inherited ? [] : `That sets the mark ${data.marks.join(" and ")}.`;
      case "retry":
        return "It is to be tried again.";
      case "call":
        return data.code === "in_doubt" ? "The write is in doubt." : [];
      default:
        return [];
    }
  });
}

export function tellBreach(claim: Claim, { use, arguments: args }: Breach, activeStates: readonly string[]): string {
  const sent = `${use} is sent${withArguments(args)}`;
  switch (claim.kind) {
    case "only_when":
      return `${sent}, though this is not true: ${claim.condition.source}`;
    case "only_in":
      return `${sent} in ${activeStates.join(" and ") || "no state"}, outside ${claim.states.join(" and ")}.`;
    case "only_after":
      return `${sent}, though ${claim.tool} has not succeeded${claim.notSince.length ? `, or ${claim.notSince.join(" or ")} was sent since` : ""}.`;
    case "approved":
      return `${sent}, and no person has approved it.`;
    case "at_most":
      return `That makes more than ${claim.count} of ${use} that succeeded or may have.`;
  }
}
