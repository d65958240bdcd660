import type { JsonObject } from "../common/json.js";
import { type OfferedTool, shorten } from "../states/index.js";

export const VIEW_CHOICES = ["auto", "dynamic", "hybrid", "fixed"] as const;
export type ViewChoice = (typeof VIEW_CHOICES)[number];
export type View = Exclude<ViewChoice, "auto">;

/** The `clientInfo.name` of each client that is known to keep its first tool list. */
const IGNORES_LIST_CHANGED = new Set(["claude-ai", "codex-mcp-client", "ai-sdk-mcp-client"]);

export function chooseView(choice: ViewChoice, clientName: string | undefined): View {
  if (choice !== "auto") return choice;
  return IGNORES_LIST_CHANGED.has(clientName ?? "") ? "fixed" : "hybrid";
}

export const START = "pawl_start";
export const STATUS = "pawl_status";
export const CALL = "pawl_call";

const RUN: JsonObject = { type: "string", description: `The run's handle, from ${START}.` };

function schemaOf(properties: JsonObject, required: string[], takesRun: boolean): JsonObject {
  return {
    type: "object",
    properties: takesRun ? { run: RUN, ...properties } : properties,
    required: takesRun ? ["run", ...required] : required,
    additionalProperties: false,
  };
}

export const startTool: OfferedTool = {
  name: START,
  description: "Starts a run of the workflow, and tells you what to do first.",
  inputSchema: schemaOf({ goal: { type: "string", description: "What the user wants, in their words." } }, [], false),
};

export function statusTool(view: View, takesRun: boolean): OfferedTool {
  const tool = {
    type: "string",
    description: "The name of a tool on offer, to get only its description and arguments.",
  };
  return {
    name: STATUS,
    description: "Tells you the run's current state, its instructions and the tools on offer.",
    inputSchema: schemaOf(view === "dynamic" ? {} : { tool }, [], takesRun),
  };
}

export function callTool(takesRun: boolean): OfferedTool {
  const properties = {
    tool: { type: "string", description: "The name of a tool on offer." },
    arguments: { type: ["object", "string"], description: "The tool's arguments, as an object or as JSON text." },
  };
  return {
    name: CALL,
    description: "Calls one of the tools that the latest briefing offers.",
    inputSchema: schemaOf(properties, ["tool"], takesRun),
  };
}

const MOST_NAMES_SHOWN = 5;

/** Arguments that lie beside `arguments` would be dropped, and a `delete` without its filter deletes everything. */
export function whyMisshapen({ tool, arguments: _, run: __, ...strays }: JsonObject, takesRun: boolean) {
  const quote = (text: string) => JSON.stringify(shorten(text, 80));
  const names = Object.keys(strays).slice(0, MOST_NAMES_SHOWN).map(quote);
  if (!names.length) return undefined;
  const start = `${takesRun ? '"run": …, ' : ""}"tool": ${typeof tool === "string" ? quote(tool) : "…"}`;
  const shape = `{${start}, "arguments": {${names.map((name) => `${name}: …`).join(", ")}}}`;
  return `${CALL} has no argument ${names.join(", ")}, so nothing was sent. A tool's arguments go inside: ${shape}`;
}
