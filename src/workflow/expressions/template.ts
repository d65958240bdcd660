import { isJsonObject, type Json, toText } from "../../common/json.js";
import { CompileError } from "./errors.js";
import { asEvaluationError, compileExpression, type Expression } from "./expression.js";
import type { Scope } from "./program.js";

export interface Template {
  readonly source: Json;
  readonly expressions: readonly Expression[];
  readonly isConstant: boolean;
  evaluate(scope: Scope): Json;
}

type Compile = (source: string) => Expression;
type Fill = (scope: Scope) => Json;

const OPEN = "${{";
/** A CEL string, which may hold any braces, or else one brace. */
const STRING_OR_BRACE = /"""(?:\\.|[^\\])*?"""|'''(?:\\.|[^\\])*?'''|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|[{}]/gs;

/**
 * Compiles a JSON value whose strings may hold `${{ … }}`. A string that is one expression keeps the result's type.
 *
 * @example compileTemplate({ left: "${{ 3 - vars.n }}" }).evaluate({ vars: { n: 1 } }) // { left: 2 }
 */
export function compileTemplate(source: Json, compile: Compile = compileExpression): Template {
  const expressions: Expression[] = [];
  const fill = compileValue(source, (text) => {
    const expression = compile(text);
    expressions.push(expression);
    return expression;
  });
  return {
    source,
    expressions,
    isConstant: expressions.length === 0,
    evaluate(scope) {
      try {
        return fill(scope);
      } catch (error) {
        throw asEvaluationError(error);
      }
    },
  };
}

function compileValue(value: Json, compile: Compile): Fill {
  if (typeof value === "string") return compileText(value, compile);
  if (Array.isArray(value)) {
    const elements = value.map((element) => compileValue(element, compile));
    return (scope) => elements.map((fill) => fill(scope));
  }
  if (!isJsonObject(value)) return () => value;
  const entries = Object.entries(value).map(([key, entry]) => [key, compileValue(entry, compile)] as const);
  return (scope) => Object.fromEntries(entries.map(([key, fill]) => [key, fill(scope)]));
}

function compileText(text: string, compile: Compile): Fill {
  const parts = splitText(text).map((part, index) => (index % 2 === 0 ? part : compile(part)));
  const [, only] = parts;
  if (typeof only === "object" && isOneExpression(text)) return only.evaluate;
  return (scope) => {
    let filled = "";
    for (const part of parts) filled += typeof part === "string" ? part : toText(part.evaluate(scope));
    return filled;
  };
}

/** A YAML block (`|` or `>`) ends in a line break, which must not turn a list into text. */
export function isOneExpression(text: string): boolean {
  const [before, , after, ...more] = splitText(text);
  return before === "" && (after === "" || after === "\n") && more.length === 0;
}

/** Literal text at even indexes, and the sources of expressions at odd ones. */
export function splitText(text: string): string[] {
  const parts: string[] = [];
  let from = 0;
  for (let open = text.indexOf(OPEN); open >= 0; open = text.indexOf(OPEN, from)) {
    const close = findClose(text, open + OPEN.length);
    parts.push(text.slice(from, open), text.slice(open + OPEN.length, close).trim());
    from = close + "}}".length;
  }
  return [...parts, text.slice(from)];
}

function findClose(text: string, from: number): number {
  let depth = 0;
  STRING_OR_BRACE.lastIndex = from;
  for (let token = STRING_OR_BRACE.exec(text); token; token = STRING_OR_BRACE.exec(text)) {
    if (depth === 0 && text.startsWith("}}", token.index)) return token.index;
    if (token[0] === "{") depth++;
    else if (token[0] === "}") depth--;
  }
  throw new CompileError("this ${{ is never closed", {
    near: OPEN,
    hint: "End it with }}. Quote the whole value if it holds a #, where YAML starts a comment.",
  });
}
