import { messageOf } from "../../common/errors.js";
import type { Json } from "../../common/json.js";
import { type Ast, freeNames, parse } from "./ast.js";
import { CompileError, EvaluationError, ShapeError } from "./errors.js";
import { toBoolean } from "./logic.js";
import { type Scope, toProgram } from "./program.js";
import { toJson, type Value } from "./values.js";

export interface Expression {
  readonly source: string;
  readonly ast: Ast;
  /** The names that it takes from the scope. */
  readonly reads: ReadonlySet<string>;
  evaluate(scope: Scope): Json;
  /** Throws unless the value is true or false. */
  holds(scope: Scope): boolean;
  /** Whether `holds` gives true where `evaluate` throws an `UndecidedError`. */
  readonly holdsIfUndecided?: boolean;
}

/** The names whose values never come from a tool. */
const OWN_NAMES = new Set(["args", "goal", "active", "now", "caller", "error"]);
/** Short, so that `pawl log` shows it whole. */
const SHAPE_CURE = "If a tool sent it, give the tool a return type, such as list[dict].";

/**
 * Compiles CEL over JSON values. Compiling and evaluating throw only `EvaluationError`.
 *
 * @example compileExpression("vars.n + 1 < 3").holds({ vars: { n: 1 } }) // true
 */
export function compileExpression(source: string): Expression {
  try {
    return compileAst(parse(source), source);
  } catch (error) {
    throw error instanceof CompileError ? error : new CompileError(`the expression is too long: ${messageOf(error)}`);
  }
}

/** Compiles a tree that was parsed from `source`, or a part of one that lies outside every loop. */
export function compileAst(ast: Ast, source: string): Expression {
  const program = toProgram(ast, { source, locals: [] });
  const reads = freeNames(ast);
  const run = <Result>(scope: Scope, finish: (value: Value) => Result) => {
    try {
      return finish(program(scope, []));
    } catch (error) {
      const mayBeToolsFault = error instanceof ShapeError && [...reads].some((name) => !OWN_NAMES.has(name));
      throw mayBeToolsFault ? new EvaluationError(`${error.message}. ${SHAPE_CURE}`) : asEvaluationError(error);
    }
  };
  return {
    source,
    ast,
    reads,
    evaluate: (scope) => run(scope, toJson),
    holds: (scope) => run(scope, toBoolean),
  };
}

/** The engine's own limits, on the stack and on the length of a string, fail an expression like any other cause. */
export function asEvaluationError(error: unknown): EvaluationError {
  return error instanceof EvaluationError ? error : new EvaluationError(messageOf(error));
}
