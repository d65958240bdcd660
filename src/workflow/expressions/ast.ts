import { type ASTNode, type BinaryOperator, Environment, ParseError } from "@marcbachmann/cel-js";
import { messageOf } from "../../common/errors.js";
import { CompileError } from "./errors.js";

export type { BinaryOperator };

interface Node<Op, Args> {
  readonly op: Op;
  readonly args: Args;
  readonly start: number;
  readonly end: number;
  /** On a call in a guard: where the function can't tell, it fails and does not give false. */
  readonly isStrict?: boolean;
}

/** The parser's tree as plain data, with every number a JSON number. Macros such as `all` stay calls. */
export type Ast =
  | Node<"value", null | boolean | number | string>
  | Node<"id", string>
  | Node<"." | ".?", readonly [Ast, string]>
  | Node<"[]" | "[?]", readonly [Ast, Ast]>
  | Node<BinaryOperator, readonly [Ast, Ast]>
  | Node<"&&" | "||", readonly [Ast, Ast]>
  | Node<"!_" | "-_", Ast>
  | Node<"?:", readonly [Ast, Ast, Ast]>
  | Node<"list", readonly Ast[]>
  | Node<"map", readonly (readonly [Ast, Ast])[]>
  | Node<"call", readonly [name: string, args: readonly Ast[]]>
  | Node<"rcall", readonly [name: string, receiver: Ast, args: readonly Ast[]]>;

/** Methods whose first argument names the current element. */
export const LOOPS = new Set(["all", "exists", "exists_one", "filter", "map"]);

/** What CEL's type names mean beside `type(x)`, which gives the name of a kind. */
const TYPE_NAMES = new Map(
  Object.entries({
    int: "number",
    uint: "number",
    double: "number",
    bool: "boolean",
    string: "string",
    list: "list",
    map: "map",
    null_type: "null",
  }),
);

let parser: Environment | undefined;

export function parse(source: string): Ast {
  parser ??= new Environment({ enableOptionalTypes: true });
  try {
    return convert(parser.parse(source).ast);
  } catch (error) {
    if (error instanceof CompileError) throw error;
    if (!(error instanceof ParseError)) throw new CompileError(`the expression can't be read: ${messageOf(error)}`);
    const near = source.slice(error.range?.start ?? 0).split("\n", 1)[0];
    const reason = error.summary.endsWith("EOF") ? "it ends too soon" : error.summary;
    throw new CompileError(`the expression can't be read: ${reason}`, { near, hint: syntaxHint(source, near) });
  }
}

function syntaxHint(source: string, rest = ""): string | undefined {
  if (rest.startsWith("=")) return "Compare with ==.";
  if (/^[‘’“”]/.test(rest)) return "Use straight quotes.";
  return /\b(and|or|not)\b/i.test(source) ? "Write && for and, || for or, and ! for not." : undefined;
}

function convert(node: ASTNode): Ast {
  const { start, end } = node;
  switch (node.op) {
    case "value":
      return { op: "value", args: literal(node.args), start, end };
    case "==":
    case "!=": {
      const [left, right] = node.args;
      return { op: node.op, args: [typeOperand(left, right), typeOperand(right, left)], start, end };
    }
    case "rcall": {
      const [name, receiver, args] = node.args;
      if (receiver.op === "id" && (receiver.args === "cel" || receiver.args === "optional")) {
        return { op: "call", args: [`${receiver.args}.${name}`, args.map(convert)], start, end };
      }
    }
  }
  return { op: node.op, args: mapNodes(node.args, convert), start, end } as Ast;
}

function typeOperand(node: ASTNode, other: ASTNode): Ast {
  const kind = node.op === "id" && other.op === "call" && other.args[0] === "type" && TYPE_NAMES.get(node.args);
  return kind ? { op: "value", args: kind, start: node.start, end: node.end } : convert(node);
}

function literal(value: Extract<ASTNode, { op: "value" }>["args"]): null | boolean | number | string {
  if (value instanceof Uint8Array) throw new CompileError("JSON has no bytes", { hint: "Use a string." });
  if (value === null || (typeof value !== "bigint" && typeof value !== "object")) return value;
  if (Number.isSafeInteger(Number(value))) return Number(value);
  throw new CompileError(`${value} is too large for a JSON number to hold exactly`, { hint: "Write it as a string." });
}

/** A node's `args` are nodes and plain names, in lists that nest. */
function mapNodes<Child>(args: unknown, change: (child: Child) => Ast): unknown {
  if (Array.isArray(args)) return args.map((part) => mapNodes(part, change));
  return typeof args === "string" ? args : change(args as Child);
}

/**
 * A copy of a node with each child changed, in the order of the source. Every traversal of a tree is built on this.
 * `variable` is the name that the node binds in that child, as a loop does in its body.
 */
export function mapChildren(node: Ast, change: (child: Ast, variable: string | undefined) => Ast): Ast {
  if (node.op === "value" || node.op === "id") return node;
  const binding = bindingOf(node);
  const args = mapNodes(node.args, (child: Ast) =>
    change(child, child === binding?.source ? undefined : binding?.name),
  );
  return { ...node, args } as Ast;
}

/** Visits every node. `isFree` tells whether a name there comes from the scope, and not from a loop around it. */
export function walk(
  node: Ast,
  visit: (node: Ast, isFree: (name: string) => boolean) => void,
  isFree: (name: string) => boolean = () => true,
): void {
  visit(node, isFree);
  mapChildren(node, (child, variable) => {
    walk(child, visit, variable === undefined ? isFree : (name) => name !== variable && isFree(name));
    return child;
  });
}

/** `a.f(b)` and `f(a, b)` alike. */
export function asCall(node: Ast): { name: string; operands: readonly Ast[] } | undefined {
  if (node.op === "call") return { name: node.args[0], operands: node.args[1] };
  return node.op === "rcall" ? { name: node.args[0], operands: [node.args[1], ...node.args[2]] } : undefined;
}

/** The parts of `source.all(name, body)` and its kin, and of `cel.bind(name, source, body)`. */
export function bindingOf(node: Ast): { name: string; source: Ast; body: readonly Ast[] } | undefined {
  if (node.op === "rcall" && LOOPS.has(node.args[0])) {
    const [variable, ...body] = node.args[2];
    if (variable?.op === "id") return { name: variable.args, source: node.args[1], body };
  }
  if (node.op === "call" && node.args[0] === "cel.bind") {
    const [variable, source, ...body] = node.args[1];
    if (variable?.op === "id" && source) return { name: variable.args, source, body };
  }
  return undefined;
}

export function freeNames(ast: Ast): Set<string> {
  const names = new Set<string>();
  walk(ast, (node, isFree) => {
    if (node.op === "id" && isFree(node.args)) names.add(node.args);
  });
  return names;
}

/** The owner and the field in `owner.field` or `owner["field"]`. */
export function fieldOf(node: Ast): { owner: string; field: string } | undefined {
  if (node.op !== "." && node.op !== ".?" && node.op !== "[]" && node.op !== "[?]") return undefined;
  const [owner, key] = node.args;
  const field = typeof key === "string" ? key : key.op === "value" && key.args;
  return owner.op === "id" && typeof field === "string" ? { owner: owner.args, field } : undefined;
}

/** The fields of a name in scope that are read by name: `x` and `y` in `vars.x + vars["y"]`. */
export function fieldsRead(ast: Ast, owner: string): Set<string> {
  const fields = new Set<string>();
  walk(ast, (node, isFree) => {
    const read = fieldOf(node);
    if (read?.owner === owner && isFree(owner)) fields.add(read.field);
  });
  return fields;
}

/** Whether a name in scope is read other than field by field, as in `size(vars)` or `vars[args.key]`. */
export function readsWhole(ast: Ast, owner: string): boolean {
  let reads = 0;
  walk(ast, (node, isFree) => {
    if (!isFree(owner)) return;
    if (node.op === "id" && node.args === owner) reads++;
    if (fieldOf(node)?.owner === owner) reads--;
  });
  return reads > 0;
}
