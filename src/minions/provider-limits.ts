// Providers refuse a whole request for one name or schema that they don't take. What they are sent in its place
// accepts at least what the original does, and the gate goes on checking calls against the original.
import { createHash } from "node:crypto";
import type { AssistantModelMessage } from "ai";
import { isJsonObject, type Json, type JsonObject, objectOf } from "../common/json.js";
import { forClients, omit } from "../workflow/index.js";
import type { Dialect } from "./dialect.js";

const REFUSED_AT_THE_TOP = ["not", "enum", "const"];
const TOOL_NAME = /^[\w-]{1,64}$/;
const ANTHROPIC_ARGUMENT_NAME = /^[\w.-]{1,64}$/;

/** A tool's name as providers take it. The hash keeps `a.b` apart from `a/b`. */
export function aliasOf(name: string): string {
  if (TOOL_NAME.test(name)) return name;
  const hash = createHash("sha256").update(name).digest("hex").slice(0, 8);
  return `${name.replace(/[^\w-]/g, "_").slice(0, 55)}_${hash}`;
}

/** The schema of a tool's arguments or of an output, as this API takes it. */
export function schemaFor({ api }: Dialect, inputSchema: JsonObject): JsonObject {
  const schema = omit(forClients({ inputSchema }).inputSchema, REFUSED_AT_THE_TOP);
  const properties = objectOf(schema.properties);
  const entries = Object.entries(properties);
  const refused = api === "messages" ? entries.filter(([name]) => !ANTHROPIC_ARGUMENT_NAME.test(name)) : [];
  if (!refused.length) return { ...schema, properties };

  const more = `It also takes these properties: ${JSON.stringify(Object.fromEntries(refused))}`;
  return {
    ...schema,
    description: [schema.description, more].filter(Boolean).join("\n"),
    properties: Object.fromEntries(entries.filter(([name]) => ANTHROPIC_ARGUMENT_NAME.test(name))),
    additionalProperties: true,
  };
}

/** Whether the API's structured output can hold this schema. Anthropic's needs a type for every value. */
export function takesOutputSchema(dialect: Dialect, schema: JsonObject): boolean {
  return dialect.api !== "messages" || isFullyTyped(schemaFor(dialect, schema));
}

function isFullyTyped(schema: Json | undefined): boolean {
  if (!isJsonObject(schema) || schema.allOf) return false;
  const { type, properties, items, anyOf, oneOf } = schema;
  const branches = anyOf ?? oneOf;
  if (Array.isArray(branches)) return type === undefined && branches.every(isFullyTyped);
  const values = schema.const === undefined ? schema.enum : [schema.const];
  if (Array.isArray(values))
    return !Array.isArray(type) && values.every((value) => !value || typeof value !== "object");
  const types = [type].flat();
  if (types.includes("array")) return isFullyTyped(items);
  if (!types.includes("object")) return type !== undefined;
  return (
    isJsonObject(properties) && Object.keys(properties).length > 0 && Object.values(properties).every(isFullyTyped)
  );
}

/** A model's answer as it can be sent back. Providers refuse blank text, and a made-up name that no tool could have. */
export function forHistory(message: AssistantModelMessage): AssistantModelMessage {
  if (typeof message.content === "string") return message;
  const content = message.content
    .filter((part) => part.type !== "text" || part.text.trim())
    .map((part) => (part.type === "tool-call" ? { ...part, toolName: aliasOf(part.toolName) } : part));
  return { ...message, content };
}

/** Providers refuse JSON that holds half of a character, as a text that was cut short can. */
export function withoutLoneSurrogates(json: string): string {
  return json.replace(/\\(?:\\|ud[89a-f]..)/g, (escaped) => (escaped.length === 2 ? escaped : "\uFFFD"));
}
