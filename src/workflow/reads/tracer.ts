import { isJsonObject, type Json } from "../../common/json.js";
import { type Ast, bindingOf } from "../expressions/ast.js";
import { isOneExpression, splitText, type Template } from "../expressions/template.js";
import type { Path } from "../findings.js";

/** A step into any element of a list, or into a key that is computed. */
export const ITEM = null;
type Step = string | typeof ITEM;

/** One thing that a workflow does with a value, or with a part of it. */
export interface Read {
  readonly path: readonly Step[];
  /** `copy` passes the part on or prints it, `text` and `size` treat it as such, and `test` is any other use. */
  readonly use: "copy" | "text" | "size" | "test";
  /** Where the expression that does it stands. */
  readonly at: Path;
}

/** Is told of each read of a name in scope. */
export type Sink = (name: string, read: Read) => void;

export function under(step: Step, read: Read): Read {
  return { ...read, path: [step, ...read.path] };
}

/** What is left of a read once it has gone into `step`, if it may go there. */
export function within(step: Step, read: Read): Read | undefined {
  const [first, ...path] = read.path;
  return first !== undefined && (first === step || first === ITEM) ? { ...read, path } : undefined;
}

const TAKES_TEXT = new Set(
  "contains startsWith endsWith matches lowerAscii upperAscii trim replace split substring indexOf lastIndexOf within".split(
    " ",
  ),
);
const TAKES_LIST = new Set(["join", "sum", "zip", "flatten"]);
const PASSES_ON = new Set(["dyn", "value", "or", "orValue", "optional.of"]);
/** A variable that is set from its own parts, as in `vars.node.next`, has reads without end. */
const MOST_READS_OF_A_NODE = 2000;
const LONGEST_PATH = 64;

/** Follows a read of an expression's value back to the names that the value comes from. */
export class Tracer {
  readonly #seen = new Map<Ast, Set<string>>();

  template({ source, expressions }: Template, read: Read, sink: Sink): void {
    for (const { ast } of expressions) this.expression(ast, { ...read, path: [], use: "copy" }, sink);
    const visit = (json: Json, part: Read | undefined): void => {
      if (!part) return;
      if (Array.isArray(json)) for (const element of json) visit(element, within(ITEM, part));
      else if (isJsonObject(json)) for (const [key, entry] of Object.entries(json)) visit(entry, within(key, part));
      else if (typeof json === "string" && isOneExpression(json)) {
        const [, written] = splitText(json);
        for (const one of expressions) if (one.source === written) this.expression(one.ast, part, sink);
      }
    };
    visit(source, read);
  }

  expression(node: Ast, read: Read, sink: Sink): void {
    if (!this.#isNew(node, read)) return;
    const pass = (child: Ast, part: Read | undefined) => this.expression(child, part ?? as("copy", read), sink);
    switch (node.op) {
      case "value":
        break;
      case "id":
        sink(node.args, read);
        break;
      case ".":
      case ".?":
        pass(node.args[0], under(node.args[1], read));
        break;
      case "[]":
      case "[?]":
        pass(node.args[0], under(textIn(node.args[1]) ?? ITEM, read));
        pass(node.args[1], as("test", read));
        break;
      case "list":
        for (const element of node.args) pass(element, within(ITEM, read));
        break;
      case "map":
        for (const [key, value] of node.args) this.#entry(key, value, read, sink);
        break;
      case "?:":
        for (const [index, part] of node.args.entries()) pass(part, index ? read : as("test", read));
        break;
      case "!_":
      case "-_":
        pass(node.args, as("test", read));
        break;
      case "call":
      case "rcall":
        this.#call(node, read, sink);
        break;
      default:
        for (const [side, part] of operandReads(node.op, node.args, read)) pass(side, part);
    }
  }

  #call(node: Ast & { op: "call" | "rcall" }, read: Read, sink: Sink): void {
    const [name] = node.args;
    const binding = bindingOf(node);
    if (binding) {
      const { source, body } = binding;
      const isLoop = name !== "cel.bind";
      const inner: Sink = (id, part) =>
        id === binding.name ? this.expression(source, isLoop ? under(ITEM, part) : part, sink) : sink(id, part);
      const last = !isLoop ? read : name === "map" ? (within(ITEM, read) ?? as("copy", read)) : as("test", read);
      for (const part of body) this.expression(part, part === body.at(-1) ? last : as("test", read), inner);
      inner(binding.name, as("copy", read));
      if (name === "filter") this.expression(source, read, sink);
      return;
    }

    const operands = node.op === "call" ? node.args[1] : [node.args[1], ...node.args[2]];
    const [map, key, value] = operands;
    if (name === "put" && map && key && value) {
      this.expression(map, read, sink);
      this.expression(map, under(textIn(key) ?? ITEM, as("copy", read)), sink);
      this.#entry(key, value, read, sink);
    } else {
      for (const [index, operand] of operands.entries())
        this.expression(operand, argumentRead(name, index, read), sink);
    }
  }

  #entry(key: Ast, value: Ast, read: Read, sink: Sink): void {
    this.expression(key, as("test", read), sink);
    this.expression(value, within(textIn(key) ?? read.path[0] ?? ITEM, read) ?? as("copy", read), sink);
  }

  #isNew(node: Ast, { path, use }: Read): boolean {
    const seen = this.#seen.get(node) ?? new Set();
    const key = JSON.stringify([use, path]);
    if (seen.has(key) || seen.size > MOST_READS_OF_A_NODE || path.length > LONGEST_PATH) return false;
    this.#seen.set(node, seen.add(key));
    return true;
  }
}

/** A read of the whole of another value, at the same place in the file. */
function as(use: Read["use"], { at }: Read): Read {
  return { path: [], use, at };
}

function textIn(node: Ast): string | undefined {
  return node.op === "value" && typeof node.args === "string" ? node.args : undefined;
}

function argumentRead(name: string, index: number, read: Read): Read {
  if (PASSES_ON.has(name)) return read;
  if (name === "flatten" && read.path.length) return under(ITEM, read);
  if (name === "zip") return under(ITEM, { ...read, path: read.path.slice(2) });
  if (TAKES_LIST.has(name) && index === 0) return under(ITEM, as(name === "join" ? "text" : "test", read));
  if (name === "string") return as("copy", read);
  return as(name === "size" ? "size" : TAKES_TEXT.has(name) ? "text" : "test", read);
}

function operandReads(operator: string, [left, right]: readonly [Ast, Ast], read: Read): [Ast, Read][] {
  if (operator === "in") {
    const [element] = right.op === "list" ? right.args : [];
    const key = textIn(left);
    // A text is either an element of a list or the name of a field.
    const asField: [Ast, Read][] = key === undefined ? [] : [[right, under(key, as("test", read))]];
    return [[left, beside(element, read)], [right, under(ITEM, beside(left, read))], ...asField];
  }
  const readOf = (other: Ast) => (operator === "+" && read.path.length ? read : beside(other, read));
  return [
    [left, readOf(right)],
    [right, readOf(left)],
  ];
}

/** What a value is taken for when it is compared with `other`, or added to it. */
function beside(other: Ast | undefined, read: Read): Read {
  if (other && textIn(other) !== undefined) return as("text", read);
  const key = other?.op === "map" && other.args[0] && textIn(other.args[0][0]);
  return key ? under(key, as("test", read)) : as("test", read);
}
