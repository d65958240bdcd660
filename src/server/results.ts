import type { JsonObject } from "../common/json.js";
import type { RunView } from "../runs/index.js";
import { type Reply, textOf } from "../states/index.js";
import type { ToolResult } from "../workflow/index.js";

/** A reply as an MCP result, with `_meta.pawl`, and with the briefing if there is one. */
export function toResult(
  reply: Reply,
  view: RunView | undefined,
  briefing?: { text: string; keepStructured: boolean | undefined },
): ToolResult {
  const { outcome, code, result } = reply;
  const pawl: JsonObject = view
    ? { run: view.run.id, step: view.step, state: view.state, status: view.status, outcome }
    : { outcome };
  if (code) pawl.code = code;
  const approval = reply.approval ?? (briefing && view?.run.approvals.find(({ status }) => status === "pending")?.id);
  if (approval) pawl.approval = approval;

  const _meta = result._meta ? { ...result._meta, pawl } : { pawl };
  const marks = outcome === "success" ? { _meta } : { isError: true, _meta };
  if (!view || !briefing) return { content: result.content, ...(result as Partial<ToolResult>), ...marks };

  const { structuredContent, content, isError: _, ...rest } = result;
  pawl.tools = view.briefing.tools.map(({ name }) => name);
  if (structuredContent) pawl.result = structuredContent;
  const added = [structuredContent && !textOf(result) ? JSON.stringify(structuredContent) : [], briefing.text].flat();
  const own = content.filter((block) => block.text !== "");
  return {
    content: [...own, ...added.map((text) => ({ type: "text", text }))],
    // Some clients show the model nothing but structured content when there is any, which would hide the briefing.
    ...(briefing.keepStructured && structuredContent && { structuredContent }),
    ...rest,
    ...marks,
  };
}
