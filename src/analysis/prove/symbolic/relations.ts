import type { Value } from "../../../workflow/expressions/values.js";
import {
  ANY,
  around,
  BOOLEAN,
  beside,
  besides,
  FAILS,
  FALSE,
  isWithin,
  meet,
  NULL,
  NUMBER,
  of,
  soleValue,
  TRUE,
} from "./domain.js";
import type { Branch } from "./facts.js";
import { EQUAL, ORDER, WITHIN } from "./operators.js";
import type { Operator, Term } from "./terms.js";

/** Undefined when the condition fails to evaluate. */
export type Truth = boolean | undefined;
type Comparison = "<" | "<=" | ">" | ">=";

const BY_CASE = [true, false, undefined] as const;
const MIRRORED = { "<": ">", "<=": ">=", ">": "<", ">=": "<=" } as const;

export function truthOf(branch: Branch, term: Term): Truth {
  return BY_CASE[branch.split(term, [of(TRUE), of(FALSE), of(ANY & ~BOOLEAN)])];
}

export function isSimple(value: Value | undefined): value is string | number | boolean | null {
  return value === null || (value !== undefined && typeof value !== "object");
}

export function isOneOf(branch: Branch, term: Term, values: readonly Value[]): Truth {
  return BY_CASE[branch.split(term, [around(values), besides(values), of(FAILS)])];
}

export function liesWithin(branch: Branch, path: Term, folder: Term, isStrict = false): Truth {
  const answer = branch.split(branch.terms.apply(WITHIN, [path, folder]), [of(TRUE), of(FALSE), of(FAILS), of(NULL)]);
  return [...BY_CASE, isStrict ? undefined : false][answer];
}

export function areEqual(branch: Branch, left: Term, right: Term): Truth {
  if (!branch.hasValue(left) || !branch.hasValue(right)) return undefined;
  if (left === right) return true;
  const [a, b] = [branch.domainOf(left), branch.domainOf(right)];
  if (!meet(a, b).kinds) return false;
  const [leftValue, rightValue] = [soleValue(a), soleValue(b)];
  if (rightValue !== undefined) return isOneOf(branch, left, [rightValue]);
  if (leftValue !== undefined) return isOneOf(branch, right, [leftValue]);
  return truthOf(
    branch,
    branch.terms.apply(EQUAL, isKnown(branch, EQUAL, right, left) ? [right, left] : [left, right]),
  );
}

export function compares(branch: Branch, left: Term, comparison: Comparison, right: Term): Truth {
  if (typeof right.value === "number") return withNumber(branch, left, comparison, right.value);
  if (typeof left.value === "number") return withNumber(branch, right, MIRRORED[comparison], left.value);
  return isKnown(branch, ORDER, right, left)
    ? inOrder(branch, right, MIRRORED[comparison], left)
    : inOrder(branch, left, comparison, right);
}

/** A fact about two terms is kept one way round only. */
function isKnown(branch: Branch, operator: Operator, left: Term, right: Term): boolean {
  return branch.known.has(branch.terms.apply(operator, [left, right]));
}

/** One term for `a + b` and `b + a`, or for two such products, where it is a number. Text and lists keep their order. */
export function eitherWayRound(branch: Branch, term: Term): Term {
  const swapped = term.operator && branch.terms.apply(term.operator, term.parts.toReversed());
  if (!swapped || ![term, swapped].some((one) => isWithin(branch.domainOf(one), NUMBER | FAILS))) return term;
  const holds = (whole: Term, part: Term): boolean => whole === part || whole.parts.some((one) => holds(one, part));
  const inFacts = [term, swapped].find((one) => [...branch.known.keys()].some((fact) => holds(fact, one)));
  return inFacts ?? (term.id < swapped.id ? term : swapped);
}

function withNumber(branch: Branch, term: Term, comparison: Comparison, bound: number): Truth {
  const lastBelow = comparison === "<" || comparison === ">=" ? beside(bound, -1) : bound;
  const [below, above] = [of(NUMBER, -Infinity, lastBelow), of(NUMBER, beside(lastBelow, 1), Infinity)];
  const [yes, no] = comparison.startsWith("<") ? [below, above] : [above, below];
  return BY_CASE[branch.split(term, [yes, no, of(ANY & ~NUMBER)])];
}

const SIGNS = {
  "<": [of(NUMBER, -1, -1), of(NUMBER | NULL, 0, 1)],
  "<=": [of(NUMBER, -1, 0), of(NUMBER | NULL, 1, 1)],
  ">": [of(NUMBER, 1, 1), of(NUMBER | NULL, -1, 0)],
  ">=": [of(NUMBER, 0, 1), of(NUMBER | NULL, -1, -1)],
};

function inOrder(branch: Branch, left: Term, comparison: Comparison, right: Term): Truth {
  return BY_CASE[branch.split(branch.terms.apply(ORDER, [left, right]), [...SIGNS[comparison], of(FAILS)])];
}
