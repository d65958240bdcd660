const LONGEST_MESSAGE = 300;

/** An expression has no value. The message is one line. */
export class EvaluationError extends Error {
  override readonly name: string = "EvaluationError";

  constructor(message: string) {
    const cut = message.length > LONGEST_MESSAGE ? `${message.slice(0, LONGEST_MESSAGE)}…` : message;
    super(cut.replaceAll(/\s+/g, " "));
  }
}

/** The value of a guard rests on something that a function can't tell. */
export class UndecidedError extends EvaluationError {}

/** A value is not the record or the list that an expression takes it for. */
export class ShapeError extends EvaluationError {}

/** An expression can't be compiled. `near` is the part of its source to point at. */
export class CompileError extends EvaluationError {
  readonly hint: string | undefined;
  readonly near: string | undefined;

  constructor(message: string, details: { hint?: string; near?: string } = {}) {
    super(message);
    this.hint = details.hint;
    this.near = details.near;
  }
}
