import { messageOf } from "../../common/errors.js";
import { isJsonObject, parseJson, setEntry } from "../../common/json.js";
import { suggest } from "../nearest.js";
import { type Ast, bindingOf, freeNames, LOOPS } from "./ast.js";
import { CompileError, EvaluationError, ShapeError, UndecidedError } from "./errors.js";
import { compilePattern, FUNCTIONS } from "./functions.js";
import { decide, LOOP_RESULTS, toBoolean } from "./logic.js";
import { BINARY, negate, select } from "./operators.js";
import { describe, isMap, kindOf, Optional, toJson, toKey, type Value, type ValueMap } from "./values.js";

/** The names that an expression may read. Values are JSON, but for `now`, which is a Date. */
export type Scope = Readonly<Record<string, unknown>>;

/** `locals` holds the current element of each enclosing loop, outermost first. */
type Program = (scope: Scope, locals: Value[]) => Value;

interface Context {
  readonly source: string;
  readonly locals: readonly string[];
}

/**
 * Turns a tree into closures. The parser's own evaluator does not fit JSON: it keeps integers apart from other
 * numbers, and takes a key named `constructor` for the type of its object.
 */
export function toProgram(node: Ast, context: Context): Program {
  const compile = (child: Ast) => toProgram(child, context);
  switch (node.op) {
    case "value":
      return () => node.args;
    case "id":
      return name(node.args, context);
    case ".":
    case ".?":
    case "[]":
    case "[?]":
      return access(node.args[0], node.args[1], node.op.includes("?"), context);
    case "!_":
    case "-_": {
      const operand = compile(node.args);
      const apply = node.op === "-_" ? negate : (value: Value) => !toBoolean(value);
      return (scope, locals) => apply(operand(scope, locals));
    }
    case "&&":
    case "||": {
      const [decisive, operands] = [node.op === "||", node.args.map(compile)];
      return (scope, locals) => decide(decisive, operands, (operand) => operand(scope, locals));
    }
    case "?:": {
      const [test, then, otherwise] = [compile(node.args[0]), compile(node.args[1]), compile(node.args[2])];
      return (scope, locals) => (toBoolean(test(scope, locals)) ? then : otherwise)(scope, locals);
    }
    case "list": {
      const elements = node.args.map(compile);
      return (scope, locals) => elements.map((element) => element(scope, locals));
    }
    case "map": {
      const entries = node.args.map(([key, value]) => [compile(key), compile(value)] as const);
      return (scope, locals) => {
        const map: ValueMap = {};
        for (const [readKey, readValue] of entries) {
          const key = toKey(readKey(scope, locals));
          if (Object.hasOwn(map, key)) throw new EvaluationError(`the map has the key ${JSON.stringify(key)} twice`);
          setEntry(map, key, readValue(scope, locals));
        }
        return map;
      };
    }
    case "call":
      return binding(node, node.args[0], context) ?? call(node, node.args[1], context);
    case "rcall":
      return binding(node, node.args[0], context) ?? call(node, [node.args[1], ...node.args[2]], context);
    case "in": {
      const [element, collection] = [compile(node.args[0]), ownerOf(node.args[1], context)];
      return (scope, locals) => {
        const key = element(scope, locals);
        return BINARY.in(key, collection(scope, locals, key));
      };
    }
    default: {
      const [apply, left, right] = [BINARY[node.op], compile(node.args[0]), compile(node.args[1])];
      return (scope, locals) => apply(left(scope, locals), right(scope, locals));
    }
  }
}

function name(id: string, context: Context): Program {
  const slot = context.locals.lastIndexOf(id);
  if (slot >= 0) return (_, locals) => locals[slot] as Value;
  return (scope) => {
    const value = scope[id];
    // A function can only come from Object.prototype, at the end of the scope's chain.
    if (value === undefined || typeof value === "function") throw new EvaluationError(`${id} has no value here`);
    return value as Value;
  };
}

/**
 * Compiles a value that is asked for a key. A variable that was set before the file read its fields may still hold a
 * result in Python's wrapper, in which every field would pass for absent.
 */
function ownerOf(node: Ast, context: Context): (scope: Scope, locals: Value[], key: Value) => Value {
  const read = toProgram(node, context);
  if (node.op === "id" || !freeNames(node).has("vars")) return read;
  return (scope, locals, key) => {
    const owner = read(scope, locals);
    if (typeof key !== "string" || !wrapsField(owner, key)) return owner;
    const written = context.source.slice(node.start, node.end);
    throw new EvaluationError(
      `${written} has "${key}" inside a wrapper, {"result": …}. Call the tool that sets it again.`,
    );
  };
}

function wrapsField(owner: Value, field: string): boolean {
  if (field === "result" || !isMap(owner) || !owner.result || Object.keys(owner).length > 1) return false;
  const inner = typeof owner.result === "string" ? parseJson(owner.result) : toJson(owner.result);
  return isJsonObject(inner) && Object.hasOwn(inner, field);
}

function access(ownerNode: Ast, keyNode: Ast | string, isOptional: boolean, context: Context): Program {
  const readOwner = ownerOf(ownerNode, context);
  const readKey: Program = typeof keyNode === "string" ? () => keyNode : toProgram(keyNode, context);
  return (scope, locals) => {
    const key = readKey(scope, locals);
    const owner = readOwner(scope, locals, key);
    if (isOptional || owner instanceof Optional) return new Optional(lookFor(owner, key));
    const found = select(owner, key);
    if (found !== undefined) return found;
    const written = context.source.slice(ownerNode.start, ownerNode.end);
    const subject = isMap(owner) || Array.isArray(owner) ? written : `${written} is ${describe(owner)}, and`;
    const message = `${subject} has no ${typeof key === "number" ? "element" : "key"} ${JSON.stringify(key)}`;
    const hasRightShape = owner === null || (typeof key === "number" ? Array.isArray(owner) : isMap(owner));
    throw hasRightShape ? new EvaluationError(message) : new ShapeError(message);
  };
}

function binding(node: Ast, method: string, context: Context): Program | undefined {
  const parts = bindingOf(node);
  if (!parts || parts.body.length > (method === "map" ? 2 : 1)) return undefined;
  const slot = context.locals.length;
  const source = toProgram(parts.source, context);
  const inner = { ...context, locals: [...context.locals, parts.name] };
  const [first, second] = parts.body.map((body) => toProgram(body, inner));
  if (!first) return undefined;
  const loop = LOOP_RESULTS[method];
  return (scope, locals) => {
    const over = (body: Program) => (element: Value) => {
      locals[slot] = element;
      return body(scope, locals);
    };
    const value = source(scope, locals);
    if (!loop) return over(first)(value);
    if (!Array.isArray(value) && !isMap(value)) throw new ShapeError(`${method}() can't go over ${describe(value)}`);
    return loop(Array.isArray(value) ? value : Object.keys(value), over(first), second && over(second));
  };
}

function call(node: Ast & { op: "call" | "rcall" }, nodes: readonly Ast[], context: Context): Program {
  const [method] = node.args;
  const [first, second] = nodes;
  if (method === "has" && first && !second) return presence(first, context);
  if ((method === "or" || method === "orValue") && first && second && nodes.length === 2) {
    return fallback(method, toProgram(first, context), toProgram(second, context));
  }
  const overloads = overloadsOf(method, nodes.length);
  if (method === "matches" && second?.op === "value") checkPattern(String(second.args));
  const operands = nodes.map((operand) => toProgram(operand, context));
  return (scope, locals) => {
    const args = operands.map((operand) => operand(scope, locals));
    const fitting = overloads.find(({ takes }) =>
      args.every((value, index) => takes[index] === "any" || takes[index] === kindOf(value)),
    );
    if (!fitting) throw new EvaluationError(`${method}() can't take ${args.map(describe).join(" and ")}`);
    const value = fitting.apply(...args);
    if (value !== undefined) return value;
    if (!node.isStrict) return false;
    throw new UndecidedError(`${context.source.slice(node.start, node.end)} can't be told from the text alone`);
  };
}

const SPECIAL_FORMS = new Map([
  ["has", "has(args.note)"],
  ["or", "args.?a.or(args.?b)"],
  ["orValue", "args.?note.orValue('')"],
  ["cel.bind", "cel.bind(x, 2, x * x)"],
  ...[...LOOPS].map((loop) => [loop, `list.${loop}(x, x > 0)`] as const),
]);

function overloadsOf(method: string, count: number) {
  const all = FUNCTIONS.get(method);
  const overloads = all?.filter(({ takes }) => takes.length === count) ?? [];
  if (overloads.length > 0) return overloads;
  const usage = SPECIAL_FORMS.get(method) ?? all?.map(({ takes }) => `${method}(${takes.join(", ")})`).join(" or ");
  if (usage) throw new CompileError(`${method}() has the wrong arguments`, { near: method, hint: `Write ${usage}.` });
  const hint = suggest(method, [...SPECIAL_FORMS.keys(), ...FUNCTIONS.keys()], "functions");
  throw new CompileError(`there is no function "${method}"`, { near: method, hint });
}

function checkPattern(pattern: string): void {
  try {
    compilePattern(pattern);
  } catch (error) {
    throw new CompileError(messageOf(error), { near: pattern, hint: "RE2 has no look-around and no back-references." });
  }
}

function presence(node: Ast, context: Context): Program {
  if (node.op !== "." && node.op !== ".?") {
    throw new CompileError("has() takes a field", { near: "has", hint: "Write has(args.note), or key in map." });
  }
  const [readOwner, field] = [ownerOf(node.args[0], context), node.args[1]];
  return (scope, locals) => lookFor(readOwner(scope, locals, field), field, "has() ") !== undefined;
}

/** The part at `key`, which may be absent. Null has no parts, and to ask any other plain value is an error. */
function lookFor(value: Value, key: Value, asker = ""): Value | undefined {
  const owner = value instanceof Optional ? (value.value ?? null) : value;
  if (owner instanceof Optional) return lookFor(owner, key, asker);
  if (owner === null || isMap(owner) || (Array.isArray(owner) && Number.isInteger(key))) return select(owner, key);
  // To call it absent would let `!has(result.error)` pass on a result that is only an error text.
  throw new ShapeError(`${asker}can't look for ${JSON.stringify(toJson(key))} in ${describe(owner)}`);
}

function fallback(method: "or" | "orValue", readOptional: Program, otherwise: Program): Program {
  return (scope, locals) => {
    const optional = readOptional(scope, locals);
    if (!(optional instanceof Optional)) throw new EvaluationError(`${method}() needs an optional, such as a.?b`);
    if (optional.value === undefined) return otherwise(scope, locals);
    return method === "or" ? optional : optional.value;
  };
}
