import { isJsonObject, type Json, type JsonObject } from "../../common/json.js";
import { walk } from "../expressions/ast.js";
import { CompileError } from "../expressions/errors.js";
import { compileExpression, compileTemplate, type Expression, type Template } from "../expressions/index.js";
import { splitText } from "../expressions/template.js";
import { describeKind } from "../expressions/values.js";
import type { Path } from "../findings.js";
import type { Bindings } from "../model.js";
import { compileEntries } from "./context.js";
import { kindOfExpression } from "./kinds.js";
import { checkNames, isShadowableBuiltIn, type Names } from "./names.js";

export function condition(written: string | boolean | undefined, at: Path, names: Names): Expression | undefined {
  if (written === undefined) return undefined;
  const { findings, vars } = names.context;
  const source = String(written);
  if (source.trimStart().startsWith("${{")) {
    const hint = "Remove the ${{ and }}, and quote the condition if it then starts with !.";
    findings.error("wrapped_condition", at, "a condition is written without ${{ }}", { hint });
    return undefined;
  }
  const expression = attempt(() => compileExpression(source), at, names);
  if (!expression) return undefined;
  check(expression, at, names);
  const kind = kindOfExpression(expression.ast, vars);
  if (kind !== undefined && kind !== "boolean") {
    const hint = "Compare it with something, as in vars.count > 0 or vars.email != ''.";
    findings.error("not_a_condition", at, `a condition must be true or false, but this is ${describeKind(kind)}`, {
      hint,
    });
  }
  return expression;
}

/** A text for a model or a person to read. */
export function prose(written: string | undefined, at: Path, names: Names): Template | undefined {
  return written === undefined ? undefined : template(written, at, names, false);
}

/** Data: an argument, or the value of a variable. */
export function value(written: Json | undefined, at: Path, names: Names): Template | undefined {
  return written === undefined ? undefined : template(written, at, names, true);
}

export function bindings(written: JsonObject | undefined, at: Path, names: Names): Bindings {
  const entries = compileEntries(written, at, (entry, entryAt) => value(entry, entryAt, names));
  // With no prototype, looking up an argument named `constructor` finds no binding.
  return Object.setPrototypeOf(Object.fromEntries(entries), null);
}

function template(written: Json, at: Path, names: Names, isData: boolean): Template | undefined {
  const texts = [...textsIn(written, at, names)].map(([text, textAt]) => {
    const compiled = attempt(() => compileTemplate(text), textAt, names);
    for (const expression of compiled?.expressions ?? []) check(expression, textAt, names);
    if (compiled) checkLiteral(text, textAt, names, isData && compiled.isConstant);
    return compiled;
  });
  if (texts.includes(undefined)) return undefined;
  return typeof written === "string" ? texts[0] : compileTemplate(written);
}

function* textsIn(json: Json, at: Path, names: Names): Generator<[string, Path]> {
  if (typeof json === "string") yield [json, at];
  if (Array.isArray(json)) for (const [index, part] of json.entries()) yield* textsIn(part, [...at, index], names);
  if (!isJsonObject(json)) return;
  for (const [key, part] of Object.entries(json)) {
    if (key.includes("${{")) {
      const details = { hint: "Build the whole map in one expression: ${{ {}.put(key, value) }}.", onKey: true };
      names.context.findings.error("invalid_expression", [...at, key], "a key is never evaluated", details);
    }
    yield* textsIn(part, [...at, key], names);
  }
}

function attempt<Compiled>(compile: () => Compiled, at: Path, { context }: Names): Compiled | undefined {
  try {
    return compile();
  } catch (error) {
    if (!(error instanceof CompileError)) throw error;
    context.findings.error("invalid_expression", at, error.message, { hint: error.hint, near: error.near });
    return undefined;
  }
}

const COMPARISONS = new Set(["==", "!=", "<", "<=", ">", ">="]);

function check(expression: Expression, at: Path, names: Names): void {
  checkNames(expression, at, names);
  const { findings, vars } = names.context;
  walk(expression.ast, (node, isFree) => {
    if (!COMPARISONS.has(node.op) || !isFree("vars")) return;
    const [left, right] = (node.args as (typeof node)[]).map((side) => kindOfExpression(side, vars));
    if (!left || !right || left === right || left === "null" || right === "null") return;
    findings.warning("wrong_type", at, `this compares ${describeKind(left)} with ${describeKind(right)}`, {
      hint: "Convert one side with int(), string() or timestamp(), or open an optional with orValue().",
      near: expression.source.slice(node.start, node.end),
    });
  });
}

/** `{{ vars.x }}`, `${vars.x}` and `$(vars.x)`: the habits of other template languages. */
const OTHER_BRACES = /(?:\{\{|\$\{|\$\() ?((?:vars|args|result|item)\.[\w.]+)/;
/** Ordinary texts that would also parse: a status such as `active`, a file such as `error.log`, an id such as `item-1`. */
const ORDINARY_TEXT = /^(?:active|error|now|(?:goal|active|now|error(?!\.(?:code|message)$))\.[\w.]+|\w+(?:-\w+)+)$/;
const LONGEST_SUSPECT = 2000;

function checkLiteral(text: string, at: Path, names: Names, isWholeValue: boolean): void {
  const { findings } = names.context;
  const literal = splitText(text).filter((_, index) => index % 2 === 0);
  const [near, meant] = OTHER_BRACES.exec(literal.join(" ")) ?? [];
  if (meant) {
    findings.error("missing_braces", at, "these braces are not evaluated", { hint: `Write \${{ ${meant} }}.`, near });
  } else if (isWholeValue && isExpressionInScope(text, names)) {
    findings.error("missing_braces", at, "this looks like an expression, but would be taken as plain text", {
      hint: `Write \${{ ${text.trim()} }}. If the text itself is meant, write \${{ ${JSON.stringify(text)} }}.`,
    });
  } else if (isWholeValue && /^\$\{[A-Z_][A-Z\d_]*\}/.test(text)) {
    findings.warning("unexpanded_env", at, "the environment is read only in servers, models and vars", {
      hint: "Give a variable this value under vars, and write ${{ vars.NAME }} here.",
    });
  }
}

function isExpressionInScope(text: string, names: Names): boolean {
  const { inScope } = names;
  const words = text.length > LONGEST_SUSPECT ? [] : (text.match(/\w+/g) ?? []);
  if (ORDINARY_TEXT.test(text) || !words.some((word) => inScope.has(word) && !isShadowableBuiltIn(word, names)))
    return false;
  try {
    const { reads } = compileExpression(text);
    return reads.size > 0 && [...reads].every((name) => inScope.has(name));
  } catch {
    return false;
  }
}
