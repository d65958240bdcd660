import { type AssistantModelMessage, generateText, jsonSchema, type ModelMessage, Output, type ToolSet } from "ai";
import { backoffMs } from "../common/backoff.js";
import { type Clock, sleep } from "../common/clock.js";
import type { Json, JsonObject } from "../common/json.js";
import type { MinionAnswer, ModelDelay, OfferedTool } from "../states/index.js";
import { capFor, type Dialect, dialectAfter } from "./dialect.js";
import { type Endpoint, modelOf } from "./endpoint.js";
import { explainFault, ModelFault } from "./faults.js";
import { aliasOf, forHistory, schemaFor } from "./provider-limits.js";

const MOST_TRIES = 5;
const BACKOFF = { firstMs: 500, longestMs: 4000 };
/** How long a try may go unanswered before the run says that it is waiting. */
const SLOW_AFTER_MS = 5000;
/** For a server that reports no usage, so that `max_tokens` still holds. */
const BYTES_PER_TOKEN = 4;

/** OpenAI's strict mode refuses an optional property, and its Responses API stores each request unless told not to. */
const PROVIDER_OPTIONS = {
  openaiCompatible: { strictJsonSchema: false },
  openai: { strictJsonSchema: false, store: false },
};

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

interface Asking {
  readonly clock: Clock;
  readonly signal: AbortSignal;
  /** Told of each try that is slow, and of each that fails and will be made again. */
  onDelay(delay: ModelDelay): Promise<void>;
}

/** One answer of the model. It tries again after a rate limit or a server's error, and else throws a `ModelFault`. */
export async function ask(
  endpoint: Endpoint,
  question: Question,
  { clock, signal, onDelay }: Asking,
): Promise<ModelAnswer> {
  const startedAt = clock.now();
  // A delay that can't be recorded is no reason to give up an answer. Reporting the answer meets the same fault.
  const report = (delay: Omit<ModelDelay, "waitedMs">) =>
    onDelay({ waitedMs: clock.now() - startedAt, ...delay }).catch(() => {});
  for (let tries = 1; ; tries++) {
    const stopTimer = clock.after(SLOW_AFTER_MS, () => void report({ failedTries: tries - 1 }));
    try {
      return {
        ...(await askInDialect(endpoint, question, signal).finally(stopTimer)),
        durationMs: clock.now() - startedAt,
      };
    } catch (error) {
      signal.throwIfAborted();
      const fault = explainFault(error, endpoint, clock.now());
      if (fault.retryAfterMs === undefined) throw fault;
      if (tries === MOST_TRIES) throw new ModelFault(`${fault.message} (tried ${tries} times)`, {});
      // Minions that were turned away together must not come back together.
      const pauseMs = backoffMs(BACKOFF, tries) * (1 - Math.random() / 4);
      const retryInMs = Math.round(Math.max(fault.retryAfterMs, pauseMs));
      await Promise.all([
        report({ failedTries: tries, message: fault.message, retryInMs }),
        sleep(clock, retryInMs, signal),
      ]);
    }
  }
}

/** Asks again at once when the server says how it wants to be asked. */
async function askInDialect(endpoint: Endpoint, question: Question, signal: AbortSignal) {
  for (let { dialect } = endpoint; ; ) {
    try {
      const answer = await askOnce(endpoint, dialect, question, signal);
      endpoint.dialect = dialect;
      return answer;
    } catch (error) {
      const wanted = dialectAfter(error, dialect, capFor(dialect, question.tokensLeft));
      if (!wanted) throw error;
      dialect = wanted;
    }
  }
}

async function askOnce(endpoint: Endpoint, dialect: Dialect, question: Question, abortSignal: AbortSignal) {
  const { system, messages, tools, tokensLeft } = question;
  const schema = question.schema && schemaFor(dialect, question.schema);
  const { text, toolCalls, finishReason, usage, response } = await generateText({
    model: await modelOf(endpoint, dialect),
    system,
    messages,
    tools: toolSetOf(tools, dialect),
    // The gate checks the output, so the library is to hand it over as it came.
    output: schema && { ...Output.text(), responseFormat: Promise.resolve({ type: "json", schema }) },
    providerOptions: PROVIDER_OPTIONS,
    maxOutputTokens: capFor(dialect, tokensLeft),
    // The library's own retries would also wait on a wrong url, and ignore a long `Retry-After`.
    maxRetries: 0,
    abortSignal,
  });
  const calls = toolCalls.map(({ toolCallId, toolName, input }) => ({
    id: toolCallId,
    tool: tools.find(({ name }) => aliasOf(name) === toolName)?.name ?? toolName,
    arguments: input as Json,
  }));
  const message = response.messages.find((message) => message.role === "assistant");
  return {
    text,
    calls,
    isCutOff: finishReason === "length" || undefined,
    inputTokens: usage.inputTokens || estimateTokens(question),
    outputTokens: usage.outputTokens || estimateTokens([text, calls]),
    message: message && forHistory(message),
  };
}

/** No tool has an `execute`, so the library can't run one. With no prototype, `constructor` is no tool either. */
function toolSetOf(tools: readonly OfferedTool[], dialect: Dialect): ToolSet {
  // The Responses API is strict by default, which would have the model fill in every optional argument.
  const strict = dialect.api === "responses" ? false : undefined;
  const set: ToolSet = Object.create(null);
  for (const { name, description, inputSchema } of tools) {
    set[aliasOf(name)] = { description, inputSchema: jsonSchema(schemaFor(dialect, inputSchema)), strict };
  }
  return set;
}

function estimateTokens(value: unknown): number {
  return Math.ceil(Buffer.byteLength(JSON.stringify(value)) / BYTES_PER_TOKEN);
}
