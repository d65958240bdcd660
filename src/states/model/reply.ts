import type { ToolResult } from "../../workflow/index.js";

export type Outcome = "success" | "failure" | "running" | "refused";

export type Code =
  | "not_offered"
  | "invalid_arguments"
  | "requirement_failed"
  | "denied"
  | "unknown_run"
  | "too_large"
  | "rate_limited"
  | "quota_exceeded"
  | "tool_error"
  | "timeout"
  | "unavailable"
  | "circuit_open"
  | "invalid_output"
  | "state_failed"
  | "in_doubt"
  | "cancelled"
  | "ledger_unavailable"
  | "approval_pending"
  | "working";

export type Fault = { readonly code: Code; readonly message: string };

/** What a caller is told. */
export type Reply = {
  readonly outcome: Outcome;
  readonly code?: Code;
  readonly result: ToolResult;
  /** The id to approve, with `approval_pending`. */
  readonly approval?: string;
};

export function textResult(text: string): ToolResult {
  return { content: [{ type: "text", text }] };
}

export function textReply(outcome: Outcome, code: Code | undefined, text: string): Reply {
  return { outcome, code, result: textResult(text) };
}

/** The reply of a call that succeeded and has nothing else to say. */
export const DONE = "Done.";

export const WORKING = textReply(
  "running",
  "working",
  "The work goes on. Make the same call again to wait for its result.",
);

export function textOf(result: ToolResult): string {
  return result.content
    .map((block) => block?.text)
    .filter((text) => typeof text === "string")
    .join("\n");
}

/** How much of a failure's message the run and its events keep. */
export const LONGEST_MESSAGE = 2000;

const LAST_WORD = /[^\s"]{1,256}$/;

/** Keeps a caller's or a tool's text from swelling a message. No word is cut, since redaction would miss half a secret. */
export function shorten(text: string, length: number): string {
  return text.length > length ? `${text.slice(0, length).replace(LAST_WORD, "")}…` : text;
}
