import { type AssistantModelMessage, generateText, jsonSchema, type ModelMessage, Output, type ToolSet } from "ai";
import { backoffMs } from "../common/backoff.js";
import { type Clock, sleep } from "../common/clock.js";
import type { Json, JsonObject } from "../common/json.js";
import type { MinionAnswer, OfferedTool } from "../states/index.js";
import type { Endpoint } from "./endpoint.js";
import { explainFault, ModelFault } from "./faults.js";

const MOST_TRIES = 5;
const BACKOFF = { firstMs: 500, longestMs: 4000 };
/** Servers refuse a cap on the answer that their model could not reach. */
const LARGEST_ANSWER_CAP = 16_384;
/** For a server that reports no usage, so that `max_tokens` still holds. */
const BYTES_PER_TOKEN = 4;

// The library would print its warnings, some on stdout, which belongs to the protocol.
globalThis.AI_SDK_LOG_WARNINGS ??= false;

interface Question {
  readonly system: string;
  readonly messages: ModelMessage[];
  readonly tools: readonly OfferedTool[];
  /** Asks for the provider's structured output. */
  readonly schema?: JsonObject;
  readonly tokensLeft?: number;
}

export interface ModelAnswer extends MinionAnswer {
  calls: { id: string; tool: string; arguments: Json }[];
  /** As the provider wants to be shown it again, with any signed reasoning. */
  message: AssistantModelMessage | undefined;
}

/** One answer of the model. It tries again after a rate limit or a server's error, and else throws a `ModelFault`. */
export async function ask(
  endpoint: Endpoint,
  question: Question,
  { clock, signal }: { clock: Clock; signal: AbortSignal },
): Promise<ModelAnswer> {
  const startedAt = clock.now();
  for (let tries = 1; ; tries++) {
    try {
      return { ...(await askOnce(endpoint, question, signal)), durationMs: clock.now() - startedAt };
    } catch (error) {
      signal.throwIfAborted();
      const fault = explainFault(error, endpoint, clock.now());
      if (fault.retryAfterMs === undefined) throw fault;
      if (tries === MOST_TRIES) throw new ModelFault(`${fault.message} (tried ${tries} times)`, {});
      // Minions that were turned away together must not come back together.
      const pauseMs = backoffMs(BACKOFF, tries) * (1 - Math.random() / 4);
      await sleep(clock, Math.max(fault.retryAfterMs, pauseMs), signal);
    }
  }
}

async function askOnce({ model }: Endpoint, question: Question, abortSignal: AbortSignal) {
  const { system, messages, tools, schema, tokensLeft = Infinity } = question;
  const { text, toolCalls, finishReason, usage, response } = await generateText({
    model,
    system,
    messages,
    tools: toolSetOf(tools),
    // The gate checks the output, so the library is to hand it over as it came.
    output: schema && { ...Output.text(), responseFormat: Promise.resolve({ type: "json", schema }) },
    // OpenAI's strict mode refuses a schema with an optional property.
    providerOptions: { openaiCompatible: { strictJsonSchema: false } },
    maxOutputTokens: tokensLeft <= LARGEST_ANSWER_CAP ? tokensLeft : undefined,
    // The library's own retries would also wait on a wrong url, and ignore a long `Retry-After`.
    maxRetries: 0,
    abortSignal,
  });
  const calls = toolCalls.map(({ toolCallId, toolName, input }) => ({
    id: toolCallId,
    tool: toolName,
    arguments: input as Json,
  }));
  return {
    text,
    calls,
    isCutOff: finishReason === "length" || undefined,
    inputTokens: usage.inputTokens || estimateTokens(question),
    outputTokens: usage.outputTokens || estimateTokens([text, calls]),
    message: response.messages.find((message) => message.role === "assistant"),
  };
}

/** No tool has an `execute`, so the library can't run one. With no prototype, `constructor` is no tool either. */
function toolSetOf(tools: readonly OfferedTool[]): ToolSet {
  const set: ToolSet = Object.create(null);
  for (const { name, description, inputSchema } of tools)
    set[name] = { description, inputSchema: jsonSchema(inputSchema) };
  return set;
}

function estimateTokens(value: unknown): number {
  return Math.ceil(Buffer.byteLength(JSON.stringify(value)) / BYTES_PER_TOKEN);
}
