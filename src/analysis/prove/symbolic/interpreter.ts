import { getEntry, isJsonObject, type Json } from "../../../common/json.js";
import { asCall } from "../../../workflow/expressions/ast.js";
import { isOneExpression, splitText } from "../../../workflow/expressions/template.js";
import { isMap, Optional } from "../../../workflow/expressions/values.js";
import { type Ast, EvaluationError, type Scope, type Template } from "../../../workflow/index.js";
import { ANY, MAP, NULL, of, soleValue } from "./domain.js";
import type { Branch } from "./facts.js";
import { toTerm } from "./markers.js";
import { LIST_OF, mapOf, PRESENT, SELECT, TEXT, WITH_BOUND } from "./operators.js";
import { areEqual, compares, eitherWayRound, isOneOf, isSimple, liesWithin, type Truth, truthOf } from "./relations.js";
import { shapeOf } from "./shapes.js";
import type { Operator, Outcome, Term } from "./terms.js";

/** Gives the terms for the names whose values in the scope are not to be believed. */
type Overrides = (name: string) => Term | undefined;

/**
 * Evaluates expressions over terms. It branches on each condition, and leaves the rest as operators that the gate's own
 * evaluator computes. A failure is a term like any other, so nothing here throws for one.
 */
export class Interpreter {
  constructor(
    private readonly branch: Branch,
    private readonly scope: Scope,
    private readonly overrides: Overrides,
  ) {}

  test(node: Ast): Truth {
    return truthOf(this.branch, this.#evaluate(node));
  }

  fill({ source, expressions }: Template): Term {
    const values = expressions.map(({ ast }) => this.#evaluate(ast)).reverse();
    const next = () => values.pop() ?? this.#constant(undefined);
    const build = (json: Json): Term => {
      if (Array.isArray(json)) return this.#gather(LIST_OF, json.map(build));
      if (isJsonObject(json)) return this.#gather(mapOf(Object.keys(json)), Object.values(json).map(build));
      if (typeof json !== "string") return this.#constant(json);
      if (isOneExpression(json)) return next();
      const parts = splitText(json).map((part, index) => (index % 2 ? next() : this.#constant(part)));
      return this.branch.terms.apply(TEXT, parts);
    };
    return build(source);
  }

  #evaluate(node: Ast): Term {
    const { branch } = this;
    switch (node.op) {
      case "value":
        return this.#constant(node.args);
      case "id":
        return this.#read(node.args);
      case ".":
      case ".?":
      case "[]":
      case "[?]":
        return this.#access(node, node.args[0], node.args[1]);
      case "!_":
        return this.#constant(not(this.test(node.args)));
      case "&&":
      case "||":
        return this.#constant(this.#decide(node.op === "||", node.args));
      case "?:": {
        const truth = this.test(node.args[0]);
        return truth === undefined ? this.#constant(truth) : this.#evaluate(node.args[truth ? 1 : 2]);
      }
      case "==":
      case "!=": {
        const truth = areEqual(branch, this.#evaluate(node.args[0]), this.#evaluate(node.args[1]));
        return this.#constant(node.op === "==" ? truth : not(truth));
      }
      case "<":
      case "<=":
      case ">":
      case ">=":
        return this.#constant(compares(branch, this.#evaluate(node.args[0]), node.op, this.#evaluate(node.args[1])));
      case "list":
        return this.#gather(
          LIST_OF,
          node.args.map((element) => this.#evaluate(element)),
        );
      default:
        return this.#apply(node);
    }
  }

  #constant(value: Outcome): Term {
    return this.branch.terms.constant(value);
  }

  #gather(operator: Operator, parts: readonly Term[]): Term {
    const isWhole = parts.every((part) => this.branch.hasValue(part));
    return isWhole ? this.branch.terms.apply(operator, parts) : this.#constant(undefined);
  }

  #decide(decisive: boolean, [first, second]: readonly [Ast, Ast]): Truth {
    const left = this.test(first);
    if (left === decisive) return decisive;
    const right = this.test(second);
    return right === decisive || left !== undefined ? right : undefined;
  }

  #read(name: string): Term {
    try {
      const value = this.scope[name];
      if (value === undefined || typeof value === "function") return this.#constant(undefined);
      return this.overrides(name) ?? toTerm(this.branch, value as Json);
    } catch (error) {
      // A `let` is evaluated when it is read.
      if (error instanceof EvaluationError) return this.#constant(undefined);
      throw error;
    }
  }

  #access(node: Ast, ownerNode: Ast, keyNode: Ast | string): Term {
    const { vars } = this.scope;
    if (node.op === "." && ownerNode.args === "vars" && ownerNode.op === "id" && isJsonObject(vars)) {
      const value = getEntry(vars, String(keyNode));
      return value === undefined ? this.#constant(undefined) : toTerm(this.branch, value);
    }
    const outer = this.#evaluate(ownerNode);
    const key = typeof keyNode === "string" ? this.#constant(keyNode) : this.#evaluate(keyNode);
    const owner = outer.operator === PRESENT ? (outer.parts[0] ?? outer) : outer;
    const isOptional = owner !== outer || node.op.includes("?");
    if (!owner.isJson || (isOptional && typeof key.value !== "string")) return this.#apply(node);
    if (!isOptional) return fieldOf(this.branch, owner, key);

    const isPresent = this.#has(owner, key);
    if (isPresent) return this.#gather(PRESENT, [fieldOf(this.branch, owner, key)]);
    return this.#constant(isPresent === undefined ? undefined : new Optional(undefined));
  }

  #apply(node: Ast): Term {
    const { operator, operands } = shapeOf(node);
    const parts = operands.map((operand) => this.#evaluate(operand));
    const understood = this.#understand(node, parts);
    if (understood) return understood;
    const settled = parts.map((part) => {
      const value = soleValue(this.branch.domainOf(part));
      return value === undefined ? part : this.#constant(value);
    });
    if (settled.every(({ form }) => form === "constant")) return this.branch.terms.apply(operator, settled);
    const term = this.branch.terms.apply(operator, parts);
    return node.op === "+" || node.op === "*" ? eitherWayRound(this.branch, term) : term;
  }

  /** The forms whose meaning lets one fact imply another. */
  #understand(node: Ast, parts: readonly Term[]): Term | undefined {
    const [first, second] = parts;
    if (!first) return undefined;
    if (node.op === "in" && Array.isArray(second?.value) && second.value.every(isSimple)) {
      return this.#constant(isOneOf(this.branch, first, second.value));
    }
    if (node.op === "map") {
      const keys = parts.flatMap(({ value }, index) => (index % 2 === 0 && typeof value === "string" ? [value] : []));
      const values = parts.filter((_, index) => index % 2 === 1);
      return new Set(keys).size === values.length ? this.#gather(mapOf(keys), values) : undefined;
    }

    const { name, operands: [field] = [] } = asCall(node) ?? {};
    if (name === "within" && second) return this.#constant(liesWithin(this.branch, first, second, node.isStrict));
    if (name === "has" && field?.op === "." && first.isJson)
      return this.#constant(this.#has(first, this.#constant(field.args[1])));
    if (name === "orValue" && first.value instanceof Optional && first.value.value === undefined) return second;
    if (first.operator !== PRESENT) return undefined;
    if (name === "hasValue") return this.#constant(true);
    return name === "orValue" || name === "value" ? first.parts[0] : undefined;
  }

  #has(owner: Term, key: Term): Truth {
    if (this.branch.split(owner, [of(MAP | NULL), of(ANY & ~(MAP | NULL))]) === 1) return undefined;
    return this.branch.hasValue(fieldOf(this.branch, owner, key));
  }
}

/** Looks into a map that was built from terms, so that a bound argument is the very term that it was bound to. */
export function fieldOf(branch: Branch, owner: Term, key: Term): Term {
  const { terms } = branch;
  const { operator, parts } = owner;
  const name = key.value;
  if (typeof name !== "string") return terms.apply(SELECT, [owner, key]);
  if (operator?.keys) return parts[operator.keys.indexOf(name)] ?? terms.constant(undefined);
  const [given, bound] = parts;
  if (operator !== WITH_BOUND || !given || !bound) return terms.apply(SELECT, [owner, key]);
  const names = bound.value !== undefined && isMap(bound.value) ? Object.keys(bound.value) : bound.operator?.keys;
  return fieldOf(branch, names?.includes(name) ? bound : given, key);
}

function not(truth: Truth): Truth {
  return truth === undefined ? undefined : !truth;
}
