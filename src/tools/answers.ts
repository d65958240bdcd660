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
