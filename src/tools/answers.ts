import { formatMebibytes, LIMITS } from "../common/limits.js";
import type { Answer } from "../workflow/catalog.js";

export type NoResult = Exclude<Answer, { kind: "result" }>;

export function unsent(message: string): NoResult {
  return { kind: "unsent", code: "unavailable", message };
}

export function lost(message: string): NoResult {
  return { kind: "lost", code: "unavailable", message };
}

export function toolError(text: string): Answer {
  return { kind: "result", result: { content: [{ type: "text", text }], isError: true } };
}

/** A JSON-RPC error that a bridge also gives when it has lost the server behind it, which may have done the work. */
export type BridgeError = Answer & { readonly doubt: string };

export function bridgeError(text: string): BridgeError {
  const doubt =
    "The server answered with an error that a bridge also gives after it has passed a call on. If this server's " +
    `errors always mean that nothing was done, an operator can set trust_errors: true on it. It said: ${text}`;
  return { ...toolError(text), doubt };
}

/** To a read, a bridge's error is a plain failure. To a write, it is no answer. */
export function asAnswerToWrite(answer: Answer | BridgeError): Answer {
  return "doubt" in answer ? lost(answer.doubt) : answer;
}

export const CANCELLED_UNSENT: NoResult = {
  kind: "unsent",
  code: "cancelled",
  message: "The call was cancelled before it was sent.",
};

export const TOO_LARGE: NoResult = {
  kind: "lost",
  code: "too_large",
  message: `The result is over ${formatMebibytes(LIMITS.resultBytes)}. Ask for less at a time.`,
};
