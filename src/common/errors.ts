export type ErrorCode =
  /** Wrong usage or unreadable input. */
  | "invalid_input"
  | "invalid_workflow"
  | "unknown_run"
  | "unknown_approval"
  | "unknown_workflow"
  /** The request is well formed, but the run's state forbids it. */
  | "refused"
  /** The run does not fit the edited workflow. */
  | "workflow_mismatch"
  | "ledger_unavailable"
  | "ledger_too_new"
  | "key_unavailable";

/** A failure that the user can mend: the message names the cause and the hint names the cure. */
export class PawlError extends Error {
  override readonly name: string = "PawlError";
  readonly code: ErrorCode;
  readonly hint: string | undefined;
  /** The cure for someone at a form, where `hint` names a command or a flag. Empty when they need none. */
  readonly formHint: string | undefined;

  constructor(code: ErrorCode, message: string, options: { hint?: string; formHint?: string; cause?: unknown } = {}) {
    super(message, { cause: options.cause });
    this.code = code;
    this.hint = options.hint;
    this.formHint = options.formHint;
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
