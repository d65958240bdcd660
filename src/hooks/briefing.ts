import type { RunView } from "../runs/index.js";
import { shorten } from "../states/index.js";

// In characters. Together they stay under 10,000, past which Claude Code shows the model only a context's start.
const LONGEST_INSTRUCTIONS = 7000;
const LONGEST_REMINDER = 1200;
const LONGEST_TOOL_LIST = 600;

/** What a hook tells the model of its run. A `reminder` goes with a denial, and is shorter. */
export function briefingOf({ briefing, run }: RunView, form: "whole" | "reminder"): string {
  const { state, status, instructions, notes, tools } = briefing;
  const next = status === "succeeded" ? "The user's next prompt starts another run." : "It waits for an operator.";
  const names = shorten(tools.map(({ name }) => name).join(", "), LONGEST_TOOL_LIST);
  return [
    `Pawl governs this chat. State: ${state.join(", ")}`,
    shorten(instructions.join("\n\n"), form === "whole" ? LONGEST_INSTRUCTIONS : LONGEST_REMINDER),
    shorten([...notes, ...(run.ended ? [next] : [])].join("\n"), LONGEST_REMINDER),
    names && `Tools on offer from Pawl's MCP server, by name or through its pawl_call: ${names}`,
  ]
    .filter(Boolean)
    .join("\n\n");
}
