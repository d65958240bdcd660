import type { Logger } from "pino";
import { isJsonObject, type Json, type JsonObject, nestsDeeperThan } from "../../common/json.js";
import type { UpstreamTool } from "../../workflow/catalog.js";
import { type ListPage, readPages } from "./read-pages.js";

const DEEPEST = 150;
const TASK_SUPPORT = new Set<unknown>([undefined, "forbidden", "optional", "required"]);
const HINTS = ["readOnlyHint", "destructiveHint", "idempotentHint", "openWorldHint"];

/** Reads every page of `tools/list`. An entry that makes no sense is skipped, and costs no other its place. */
export async function readTools(listPage: ListPage, logger: Logger): Promise<Map<string, UpstreamTool>> {
  const tools = new Map<string, UpstreamTool>();
  for (const entry of await readPages("tools", listPage, logger)) {
    const tool = toTool(entry);
    if (tool) tools.set(tool.name, tool);
    else logger.warn("Skipped a listed tool that has no name");
  }
  return tools;
}

function toTool(entry: Json): UpstreamTool | undefined {
  if (!isJsonObject(entry) || typeof entry.name !== "string" || entry.name === "") return undefined;
  const { name, title, description, inputSchema, outputSchema, annotations, ...others } = entry;
  const extras = Object.entries(object(others) ?? {}).filter(([key, value]) => isWellFormed(key, value));
  return {
    name,
    title: text(title),
    description: text(description),
    inputSchema: { type: "object", ...object(inputSchema) },
    outputSchema: object(outputSchema),
    annotations: isJsonObject(annotations) ? wellTyped(annotations) : undefined,
    ...(extras.length > 0 && { extras: Object.fromEntries(extras) }),
  };
}

/** A client rejects the whole list over one of these fields in the wrong shape. */
function isWellFormed(field: string, value: Json): boolean {
  if (field === "_meta") return isJsonObject(value);
  if (field === "icons") return Array.isArray(value) && value.every(isIcon);
  return field !== "execution" || (isJsonObject(value) && TASK_SUPPORT.has(value.taskSupport));
}

function isIcon(icon: Json): boolean {
  if (!isJsonObject(icon)) return false;
  const { src, mimeType = "", sizes = [], theme = "light" } = icon;
  const areTexts = Array.isArray(sizes) && [src, mimeType, ...sizes].every((part) => typeof part === "string");
  return areTexts && (theme === "light" || theme === "dark");
}

const text = (value: Json | undefined) => (typeof value === "string" ? value : undefined);
const object = (value: Json | undefined) => (isJsonObject(value) ? (cutAt(DEEPEST, value) as JsonObject) : undefined);

/** Empties what is nested deeper than `depth`, which would overflow the stack of whatever walks or writes the list. */
function cutAt(depth: number, value: Json): Json {
  if (!nestsDeeperThan(value, depth)) return value;
  if (Array.isArray(value)) return depth ? value.map((inner) => cutAt(depth - 1, inner)) : [];
  const entries = depth && isJsonObject(value) ? Object.entries(value) : [];
  return Object.fromEntries(entries.map(([key, inner]) => [key, cutAt(depth - 1, inner)]));
}

/** A client rejects the whole list over one annotation of the wrong type. */
function wellTyped(annotations: JsonObject): JsonObject {
  const entries = Object.entries(object(annotations) ?? {}).filter(([key, value]) =>
    key === "title" ? typeof value === "string" : !HINTS.includes(key) || typeof value === "boolean",
  );
  return Object.fromEntries(entries);
}
