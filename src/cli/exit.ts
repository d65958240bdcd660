import { CommanderError } from "commander";
import { type ErrorCode, PawlError } from "../common/errors.js";
import { printable } from "../common/printable.js";
import { paint } from "../terminal/style.js";
import { printJson } from "./output.js";

export const EXIT = { done: 0, failed: 1, usage: 2, waiting: 3 } as const;

const UNREADABLE_INPUT: readonly ErrorCode[] = ["invalid_input", "invalid_workflow"];

export function exitCodeOf({ outcome, code }: { outcome: string; code?: string }): number {
  if (outcome === "success") return EXIT.done;
  return code === "approval_pending" ? EXIT.waiting : EXIT.failed;
}

/** Tells the user what went wrong, and returns the exit code. Only a fault of our own shows a stack. */
export function reportFailure(error: unknown, { json }: { json: boolean }): number {
  if (error instanceof CommanderError) {
    if (error.exitCode === 0) return EXIT.done;
    // Commander has told the person already.
    if (json) printJson({ error: { code: "invalid_input", message: error.message.replace(/^error: /, "") } });
    return EXIT.usage;
  }
  if (!(error instanceof PawlError)) throw error;

  const { code, message, hint } = error;
  if (json) printJson({ error: { code, message, hint } });
  // A workflow's mistakes come each with its own place and label.
  const label = "diagnostics" in error ? "" : `${paint("red", "error:", process.stderr)} `;
  console.error(`${label}${printable(message, { lines: true })}`);
  if (hint) console.error(`${paint("cyan", "hint:", process.stderr)} ${printable(hint, { lines: true })}`);
  return UNREADABLE_INPUT.includes(code) ? EXIT.usage : EXIT.failed;
}
