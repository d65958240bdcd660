import type { Json, JsonObject } from "../../common/json.js";
import { type Ast, fieldOf } from "../expressions/ast.js";
import { FUNCTIONS } from "../expressions/functions.js";
import type { Template } from "../expressions/index.js";
import { isOneExpression } from "../expressions/template.js";
import { type Kind, kindOf } from "../expressions/values.js";

const NAME_KINDS = new Map<string, Kind>([
  ["vars", "map"],
  ["args", "map"],
  ["goal", "string"],
  ["active", "list"],
  ["now", "timestamp"],
]);

const FORM_KINDS = new Map<string, Kind>([
  ["has", "boolean"],
  ["all", "boolean"],
  ["exists", "boolean"],
  ["exists_one", "boolean"],
  ["filter", "list"],
  ["map", "list"],
]);

/** The kind that a variable keeps. One that starts as null takes any. */
export function kindOfVariable(name: string, vars: JsonObject): Kind | undefined {
  return Object.hasOwn(vars, name) && vars[name] !== null ? kindOf(vars[name] as Json) : undefined;
}

/** The kind of value that an expression has whenever it has one, or undefined when that depends on the data. */
export function kindOfExpression(node: Ast, vars: JsonObject): Kind | undefined {
  const same = (left: Ast, right: Ast) => {
    const kind = kindOfExpression(left, vars);
    return kind === kindOfExpression(right, vars) ? kind : undefined;
  };
  switch (node.op) {
    case "value":
      return kindOf(node.args);
    case "id":
      return NAME_KINDS.get(node.args);
    case "list":
    case "map":
      return node.op;
    case ".":
    case "[]": {
      const read = fieldOf(node);
      return read?.owner === "vars" ? kindOfVariable(read.field, vars) : undefined;
    }
    case ".?":
    case "[?]":
      return "optional";
    case "?:":
      return same(node.args[1], node.args[2]);
    case "*":
    case "/":
    case "%":
      return "number";
    case "+":
    case "-":
      return node.args
        .map((operand) => kindOfExpression(operand, vars))
        .find((kind) => kind === "number" || kind === "string" || kind === "list");
    case "-_":
      return kindOfExpression(node.args, vars);
    case "call":
    case "rcall": {
      const gives = FORM_KINDS.get(node.args[0]) ?? FUNCTIONS.get(node.args[0])?.[0]?.gives;
      return gives === "any" ? undefined : gives;
    }
    default:
      return "boolean";
  }
}

/** The same for a template, whose result is always JSON. */
export function kindOfTemplate({ source, expressions: [first] }: Template, vars: JsonObject): Kind | undefined {
  if (typeof source !== "string" || !first || !isOneExpression(source)) return kindOf(source);
  const kind = kindOfExpression(first.ast, vars);
  if (kind === "optional") return undefined;
  return kind === "timestamp" || kind === "duration" ? "string" : kind;
}
