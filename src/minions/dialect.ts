import { APICallError } from "ai";
import type { Model } from "../workflow/index.js";

/** What one server takes. A file names only the provider, and the rest is learnt from the server's refusals. */
export interface Dialect {
  readonly api: "chat" | "responses" | "messages";
  /** The name of the cap on an answer. Ollama knows only the first, and OpenAI's reasoning models the second. */
  readonly capField: "max_tokens" | "max_completion_tokens";
  /** Servers refuse a cap that their model could not reach, so a larger one is left out. */
  readonly largestCap: number;
}

const APIS = { "openai-compatible": "chat", openai: "responses", anthropic: "messages" } as const;
/** o1 and later, and gpt-5 and later. */
const OPENAI_REASONING_MODEL = /^(o\d|gpt-[5-9])/;
/** The Responses API refuses a smaller one. */
const SMALLEST_RESPONSES_CAP = 16;

export function firstDialect({ provider, model }: Model): Dialect {
  const capField = OPENAI_REASONING_MODEL.test(model) ? "max_completion_tokens" : "max_tokens";
  return { api: APIS[provider], capField, largestCap: 16_384 };
}

export function capFor({ api, largestCap }: Dialect, tokensLeft = Infinity): number | undefined {
  const cap = api === "responses" ? Math.max(tokensLeft, SMALLEST_RESPONSES_CAP) : tokensLeft;
  return cap <= largestCap ? cap : undefined;
}

/**
 * The dialect that a refusal asks for, if it asks for another. No change is ever undone, so asking again comes to an
 * end. It reads the message, since that is the one part of an error that proxies pass on.
 */
export function dialectAfter(error: unknown, dialect: Dialect, cap: number | undefined): Dialect | undefined {
  if (!APICallError.isInstance(error) || (error.statusCode !== 400 && error.statusCode !== 404)) return undefined;
  const { message } = error;
  const isChat = dialect.api === "chat";
  if (isChat && /v1\/responses|Responses API/i.test(message)) return { ...dialect, api: "responses" };
  if (cap === undefined || !/max_(completion_|output_)?tokens/.test(message)) return undefined;
  const isRenamed = isChat && dialect.capField === "max_tokens" && message.includes("max_completion_tokens");
  return isRenamed ? { ...dialect, capField: "max_completion_tokens" } : { ...dialect, largestCap: cap - 1 };
}
