import * as z from "zod";
import { toAbortSignal } from "../../common/cancellation.js";
import { messageOf, PawlError } from "../../common/errors.js";
import { isJsonObject, type Json, type JsonObject } from "../../common/json.js";
import { LIMITS } from "../../common/limits.js";
import type { Answer, Listing, UpstreamTool } from "../../workflow/catalog.js";
import { CANCELLED_UNSENT, lost, TOO_LARGE, toolError, unsent } from "../answers.js";
import type { OutgoingCall, Source } from "../source.js";
import type { LocalTool } from "./define-tool.js";

/** A module's tools, made to look like a server's. */
export class LocalSource implements Source {
  readonly listing: Listing;
  readonly #tools: ReadonlyMap<string, LocalTool>;

  constructor(tools: Readonly<Record<string, LocalTool>>) {
    this.#tools = new Map(Object.entries(tools));
    this.listing = { tools: new Map([...this.#tools].map(([name, tool]) => [name, describe(name, tool)])) };
  }

  list(): undefined {}

  async call({ tool: name, arguments: args, signal, depart }: OutgoingCall): Promise<Answer> {
    const tool = this.#tools.get(name);
    if (!tool) return unsent(`The module has no tool "${name}".`);
    let value: unknown;
    try {
      // A copy, so that a tool which changes its arguments can't change what is recorded or sent again.
      const input = await tool.input.safeParseAsync(structuredClone(args));
      if (!input.success) return toolError(`Invalid arguments.\n${z.prettifyError(input.error)}`);
      if (!depart()) return CANCELLED_UNSENT;
      value = await tool.run(input.data, { signal: toAbortSignal(signal) });
    } catch (error) {
      return toolError(messageOf(error));
    }
    try {
      return toAnswer(tool.output ? await checked(tool.output, value) : value);
    } catch (error) {
      // A write has done its work, so this must not read as a failure that is safe to repeat.
      const verdict = tool.effect === "read" ? toolError : lost;
      return verdict(`local.${name} ran, but its result can't be used. ${messageOf(error)}`);
    }
  }

  async close(): Promise<void> {}
}

async function checked(schema: z.ZodType, value: unknown): Promise<unknown> {
  const output = await schema.safeParseAsync(value);
  if (!output.success) throw new Error(`It does not fit "output".\n${z.prettifyError(output.error)}`);
  return output.data;
}

function toAnswer(value: unknown): Answer {
  const text: string | undefined = typeof value === "string" ? value : JSON.stringify(value);
  if (text === undefined) return { kind: "result", result: { content: [] } };
  if (Buffer.byteLength(text) > LIMITS.resultBytes) return TOO_LARGE;
  const content = [{ type: "text", text }];
  const json: Json = typeof value === "string" ? value : JSON.parse(text);
  return { kind: "result", result: isJsonObject(json) ? { content, structuredContent: json } : { content } };
}

function describe(name: string, { description, input, output, effect, idempotent }: LocalTool): UpstreamTool {
  try {
    const outputSchema = output && toJsonSchema(output, "output");
    return {
      name,
      description,
      inputSchema: toJsonSchema(input, "input"),
      // MCP has output schemas only for objects.
      outputSchema: outputSchema?.type === "object" ? outputSchema : undefined,
      annotations: { readOnlyHint: effect === "read", ...(idempotent && { idempotentHint: true }) },
    };
  } catch (cause) {
    const message = `The schemas of local.${name} can't be written as JSON Schema: ${messageOf(cause)}`;
    throw new PawlError("invalid_workflow", message, { hint: "Build them with zod 4.", cause });
  }
}

function toJsonSchema(schema: z.ZodType, io: "input" | "output"): JsonObject {
  const { $schema, ...rest } = z.toJSONSchema(schema, { io, unrepresentable: "any" });
  return rest as JsonObject;
}
