import { APICallError } from "ai";
import { parseRetryAfter } from "../common/backoff.js";
import { messageOf } from "../common/errors.js";
import { shorten } from "../states/index.js";
import type { Endpoint } from "./endpoint.js";

const LONGEST_QUOTE = 300;

/** Unlike a refused connection or an unknown host, these say that there is a server, and that it may recover. */
const PASSING_NETWORK_FAULTS = [
  "ECONNRESET",
  "EPIPE",
  "EAI_AGAIN",
  "UND_ERR_SOCKET",
  "UND_ERR_HEADERS_TIMEOUT",
  "UND_ERR_BODY_TIMEOUT",
];

/** Why a model gave no answer, in words that name the cure. */
export class ModelFault extends Error {
  /** Whether every request would meet it, as with a wrong key. */
  readonly isLasting: boolean;
  /** Present when asking again may help: the pause that the server asked for, or 0. */
  readonly retryAfterMs: number | undefined;

  constructor(message: string, { isLasting = false, retryAfterMs }: { isLasting?: boolean; retryAfterMs?: number }) {
    super(message);
    this.isLasting = isLasting;
    this.retryAfterMs = retryAfterMs;
  }
}

export function explainFault(error: unknown, { name, url, modelId, apiKey }: Endpoint, now: number): ModelFault {
  const subject = `The model ${name} at ${url}`;
  const lasting = (what: string) => new ModelFault(`${subject} ${what}`, { isLasting: true });
  // A server may echo the key, and one that is cut in two would get past redaction.
  const quote = shorten(apiKey ? messageOf(error).replaceAll(apiKey, "…") : messageOf(error), LONGEST_QUOTE);
  if (!APICallError.isInstance(error)) return new ModelFault(`${subject} gave no usable answer: ${quote}`, {});

  const { statusCode: status, responseHeaders = {} } = error;
  if (PASSING_NETWORK_FAULTS.includes(networkCodeOf(error))) {
    return new ModelFault(`${subject} broke off the connection: ${quote}`, { retryAfterMs: 0 });
  }
  if (status === undefined) return lasting(`can't be reached. Check its url, and that its server runs. ${quote}`);
  if (status === 401 || status === 403) {
    return lasting(`${apiKey ? "refused the api_key" : "needs an api_key"} (HTTP ${status}).`);
  }
  if (status === 404 || status === 405) {
    return lasting(
      `was not found (HTTP ${status}: ${quote}). Check the model name ${modelId}, and the url, which mostly ends in /v1.`,
    );
  }
  if (status < 400)
    return lasting(`did not answer as its provider would (HTTP ${status}). Check its url and provider.`);
  const retryAfterMs = error.isRetryable ? (parseRetryAfter(responseHeaders["retry-after"], now) ?? 0) : undefined;
  return new ModelFault(`${subject} answered HTTP ${status}: ${quote}`, { retryAfterMs });
}

function networkCodeOf(error: unknown): string {
  if (!(error instanceof Error)) return "";
  return "code" in error ? String(error.code) : networkCodeOf(error.cause);
}
