import type { JsonObject } from "../common/json.js";
import type { RunView } from "../runs/index.js";
import { type Briefing, type OfferedTool, type Reply, textOf } from "../states/index.js";
import type { ToolResult } from "../workflow/index.js";
import { CALL, START, type View } from "./views.js";

export interface BriefingStyle {
  readonly view: View;
  /** Whether the model must pass the run's handle. */
  readonly takesRun: boolean;
  readonly mayStart: boolean;
  readonly notes: readonly string[];
}

/** A reply as an MCP result, with `_meta.pawl`, and with a briefing when a style is given. */
export function toResult(reply: Reply, view: RunView | undefined, style?: BriefingStyle): ToolResult {
  const { outcome, code, result } = reply;
  const pawl: JsonObject = view
    ? { run: view.run.id, step: view.step, state: view.state, status: view.status, outcome }
    : { outcome };
  if (code) pawl.code = code;
  const approval = reply.approval ?? (style && view?.run.approvals.find(({ status }) => status === "pending")?.id);
  if (approval) pawl.approval = approval;

  const _meta = result._meta ? { ...result._meta, pawl } : { pawl };
  const marks = outcome === "success" ? { _meta } : { isError: true, _meta };
  if (!view || !style) return { content: result.content, ...(result as Partial<ToolResult>), ...marks };

  // Some clients show the model nothing but structured content when there is any, which would hide the briefing.
  const { structuredContent, content } = result;
  const text = textOf(result);
  pawl.tools = view.briefing.tools.map(({ name }) => name);
  if (structuredContent) pawl.result = structuredContent;
  const added = [structuredContent && !text ? JSON.stringify(structuredContent) : [], briefingText(view, style)].flat();
  const own = content.filter((block) => block.text !== "");
  return { content: [...own, ...added.map((part) => ({ type: "text", text: part }))], ...marks };
}

function briefingText({ run, briefing }: RunView, style: BriefingStyle): string {
  const { state, instructions, notes } = briefing;
  const heading = [...(style.takesRun ? [`Run: ${run.id}`] : []), `State: ${state.join(", ")}`].join("\n");
  const start = style.mayStart && run.ended ? [`${START} begins another run.`] : [];
  return [heading, ...instructions, [...notes, ...style.notes, ...start].join("\n"), toolsText(briefing, style)]
    .filter(Boolean)
    .join("\n\n");
}

function toolsText({ tools }: Briefing, { view }: BriefingStyle): string {
  if (!tools.length) return "No tools are on offer.";
  // In this view the client's own list is fresh, and has the rest.
  if (view === "dynamic") return `Tools on offer: ${tools.map(({ name }) => name).join(", ")}`;
  const how = view === "fixed" ? `call them through ${CALL}` : `use ${CALL} for any that your list lacks`;
  return [`Tools on offer (${how}):`, ...tools.map(toolText)].join("\n");
}

function toolText({ name, description, inputSchema: { $schema, ...schema } }: OfferedTool): string {
  return `- ${name}${description && `: ${description}`}\n  Arguments: ${JSON.stringify(schema)}`;
}

/** Whether the model would be told anything new. */
export function briefingsDiffer(before: RunView, after: RunView): boolean {
  if (before.run === after.run) return false;
  if (before.status !== after.status || after.hasMovedSince(before) || after.hasRefusedStepSince(before)) return true;
  if (after.offersAs(before)) return false;
  const gist = ({ briefing }: RunView) => JSON.stringify(briefing.instructions);
  return offersDiffer(before, after) || gist(before) !== gist(after);
}

export function offersDiffer({ briefing: before }: RunView, { briefing: after }: RunView): boolean {
  const isSame = ({ name, description, inputSchema }: OfferedTool, index: number) => {
    const other = after.tools[index];
    return other?.name === name && other.description === description && other.inputSchema === inputSchema;
  };
  return before.tools.length !== after.tools.length || !before.tools.every(isSame);
}
