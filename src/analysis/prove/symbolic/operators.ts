import { toText } from "../../../common/json.js";
import { select } from "../../../workflow/expressions/operators.js";
import { compare, equals, Optional, toJson, type Value, type ValueMap } from "../../../workflow/expressions/values.js";
import { within } from "../../../workflow/expressions/within.js";
import {
  BOOLEAN,
  type Domain,
  EXOTIC,
  FAILS,
  finite,
  isWithin,
  JSON_VALUE,
  LIST,
  MAP,
  NULL,
  NUMBER,
  of,
  STRING,
} from "./domain.js";
import type { Operator, Outcome } from "./terms.js";

/** An operator that is not lenient is computed only when every operand has a value. */
export function strict(apply: (...operands: Value[]) => Outcome): Operator["compute"] {
  return (operands) => apply(...(operands as Value[]));
}

export function mayFail(operands: readonly Domain[]): number {
  return operands.some(({ kinds }) => kinds & FAILS) ? FAILS : 0;
}

/** A field or an element of JSON. It fails exactly when there is none. */
export const SELECT: Operator = {
  name: "select",
  compute: strict(select),
  gives: ([owner]) => of(owner && owner.kinds & (LIST | MAP) ? JSON_VALUE | FAILS : FAILS),
};

export const EQUAL: Operator = {
  name: "equal",
  compute: strict(equals),
  gives: (operands) => of(BOOLEAN | mayFail(operands)),
};

/** -1, 0 or 1; or null for two infinite numbers, of which no comparison is true. */
export const ORDER: Operator = {
  name: "order",
  compute: strict((left, right) => {
    const sign = Math.sign(compare(left, right));
    return Number.isNaN(sign) ? null : sign;
  }),
  gives([left = of(0), right = of(0)]) {
    const bothReach = (end: "least" | "most") => !Number.isFinite(left[end]) && !Number.isFinite(right[end]);
    const unordered = left.kinds & right.kinds & NUMBER && (bothReach("least") || bothReach("most")) ? NULL : 0;
    const areNumbers = isWithin(left, NUMBER) && isWithin(right, NUMBER);
    if (!areNumbers)
      return of(NUMBER | unordered | (left.kinds === STRING && right.kinds === STRING ? 0 : FAILS), -1, 1);
    const sign = (difference: number) => Math.sign(difference) || 0;
    return of(NUMBER | unordered, sign(left.least - right.most), sign(left.most - right.least));
  },
};

/** Null where `within` can't tell, so that a guard and any other expression share their facts about one path. */
export const WITHIN: Operator = {
  name: "within",
  compute: ([path, folder]) =>
    typeof path === "string" && typeof folder === "string" ? (within(path, folder) ?? null) : undefined,
  gives: (operands) => of(BOOLEAN | NULL | (operands.every(({ kinds }) => kinds === STRING) ? 0 : FAILS)),
};

export const TO_JSON: Operator = {
  name: "json",
  compute: strict(toJson),
  gives: (operands) => finite(JSON_VALUE | mayFail(operands)),
  makesJson: true,
};

export const TEXT: Operator = {
  name: "text",
  compute: (parts) => (parts as Value[]).map((part) => toText(toJson(part))).join(""),
  gives: (operands) => of(STRING | mayFail(operands)),
};

// The four below are applied only to terms that are known to have a value.

export const PRESENT: Operator = {
  name: "present",
  compute: strict((value) => new Optional(value)),
  gives: () => of(EXOTIC),
};

export const LIST_OF: Operator = { name: "list", compute: (parts) => parts as Value[], gives: () => of(LIST) };

export function mapOf(keys: readonly string[]): Operator {
  return { name: `map${JSON.stringify(keys)}`, keys, compute: (parts) => entries(keys, parts), gives: () => of(MAP) };
}

/** What a caller gave, with the bound arguments on top. */
export const WITH_BOUND: Operator = {
  name: "with",
  compute: strict((given, bound) => ({ ...(given as ValueMap), ...(bound as ValueMap) })),
  gives: () => of(MAP),
};

function entries(keys: readonly string[], parts: readonly Outcome[]): ValueMap {
  return Object.fromEntries(keys.map((key, index) => [key, parts[index] ?? null]));
}

/** Any one element of a list that `each` goes over. `batch` keeps apart the choices made for different steps. */
export function someElement(batch: number, index: number): Operator {
  return {
    name: `element${batch}.${index}`,
    index,
    isBlurred: true,
    compute: strict((list) => select(list, index)),
    gives: () => of(JSON_VALUE),
  };
}

/** The results of a batch, of which only some items were followed. */
export const BATCH_RESULTS: Operator = {
  name: "results",
  isBlurred: true,
  compute: (parts) => parts as Value[],
  gives: () => of(LIST),
};
