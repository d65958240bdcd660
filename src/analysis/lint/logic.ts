import { readsWhole } from "../../workflow/expressions/ast.js";
import { type Expression, fieldsRead } from "../../workflow/index.js";
import { EXOTIC, JSON_VALUE, of } from "../prove/symbolic/domain.js";
import { branches, OutOfReach } from "../prove/symbolic/facts.js";
import { Interpreter } from "../prove/symbolic/interpreter.js";
import { markerOf, Terms } from "../prove/symbolic/terms.js";
import type { Possible } from "./values.js";

/** The assumption that a condition comes out true, or false. A condition that fails to evaluate does neither. */
export interface Premise {
  readonly that: Expression;
  readonly is: boolean;
}

export const holds = (that: Expression): Premise => ({ that, is: true });
export const fails = (that: Expression): Premise => ({ that, is: false });

/** The search gives up after this many ways for the conditions to turn out, and then reports nothing. */
const EFFORT = 300;

/** False only when the premises surely can't all be met at once, given the values that variables can have. */
export function canMeet(premises: readonly Premise[], possible: Possible = new Map()): boolean {
  const terms = new Terms();
  const unknown = (name: string) => terms.unknown(name, of(name === "now" ? EXOTIC : JSON_VALUE), "input");
  const names = Object.fromEntries(premises.flatMap(({ that }) => [...that.reads].map((name) => [name, null])));
  const variables = new Set(premises.flatMap(({ that }) => [...fieldsRead(that.ast, "vars")]));
  const readsAll = premises.some(({ that }) => readsWhole(that.ast, "vars"));

  let effort = EFFORT;
  const outcomes = branches({ terms, known: new Map(), depth: 0 }, (branch) => {
    if (effort-- <= 0) return true;
    // A variable with few values takes one of them when it is first read, so that unread ones make no branches.
    const vars = lazily(variables, (name) => {
      const values = possible.get(name);
      return values ? values[branch.choose(values.length)] : markerOf(unknown(`vars.${name}`));
    });
    const interpreter = new Interpreter(branch, { ...names, vars }, (name) =>
      name === "vars" && !readsAll ? undefined : unknown(name),
    );
    return premises.every(({ that, is }) => (interpreter.test(that.ast) ?? that.holdsIfUndecided) === is);
  });
  try {
    for (const isMet of outcomes) if (isMet) return true;
    return false;
  } catch (error) {
    if (error instanceof OutOfReach) return true;
    throw error;
  }
}

function lazily(names: Iterable<string>, compute: (name: string) => unknown): object {
  const object = {};
  for (const name of names) {
    const get = () => {
      const value = compute(name);
      Object.defineProperty(object, name, { value });
      return value;
    };
    Object.defineProperty(object, name, { get, enumerable: true, configurable: true });
  }
  return object;
}
