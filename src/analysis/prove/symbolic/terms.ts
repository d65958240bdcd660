import { randomBytes } from "node:crypto";
import type { JsonObject } from "../../../common/json.js";
import { Duration, nanosOf, Optional, type Value } from "../../../workflow/expressions/values.js";
import { EvaluationError } from "../../../workflow/index.js";
import { ANY, around, type Domain, EXOTIC, FAILS, JSON_VALUE, LIST, MAP, of } from "./domain.js";

/** A value, or undefined for an expression that has none. */
export type Outcome = Value | undefined;

/** A pure function. Two with one name are the same function. */
export interface Operator {
  readonly name: string;
  compute(operands: readonly Outcome[]): Outcome;
  /** Holds all that it can give for such operands. */
  gives(operands: readonly Domain[]): Domain;
  /** Whether it can have a value though an operand has none. */
  readonly isLenient?: boolean;
  /** Whether it gives JSON for any operands, and not only for JSON. */
  readonly makesJson?: boolean;
  /** Whether it stands for more than its operands say. It is then never computed, and facts about it end with it. */
  readonly isBlurred?: boolean;
  /** The keys of a map that it builds. */
  readonly keys?: readonly string[];
  /** The position of an element that it picks. */
  readonly index?: number;
  /** The JSON Schema that it tests against. */
  readonly schema?: JsonObject;
  /** Literals and field names that it looks for, as hints for a concrete value. */
  readonly hints?: { readonly literals: readonly Value[]; readonly fields: readonly string[] };
}

/** A constant, an unknown, or an operator applied to terms. Equal terms are one object. */
export interface Term {
  readonly id: number;
  readonly form: "constant" | "unknown" | "applied";
  readonly name: string;
  readonly value?: Value;
  readonly operator?: Operator;
  readonly parts: readonly Term[];
  /** What a constant or an unknown is, before any fact about it. */
  readonly base?: Domain;
  readonly isJson: boolean;
  /** The unknowns and the blurred terms in it. */
  readonly leaves: readonly Term[];
  readonly source?: Source;
}

/** Where an unknown comes from. Only an `input` has never been through an expression. */
export type Source = "input" | "clock" | "run";

/** A term travels through the gate as this text and its id. No workflow can hold the text by chance or by design. */
const MARK = `\uE000${randomBytes(4).toString("hex")}#`;
export const MARKERS = new RegExp(`${MARK}(\\d+);`, "g");

export function markerOf({ id }: Term): string {
  return `${MARK}${id};`;
}

export function hasMarker(text: string): boolean {
  return text.includes(MARK);
}

export class Terms {
  readonly #byKey = new Map<string, Term>();
  readonly #byId: Term[] = [];

  constant(value: Outcome): Term {
    const name = printConstant(value);
    return this.#intern(name, (id) => {
      const isJson = !name.includes("<");
      return { id, form: "constant", name, value, parts: [], base: around([value]), isJson, leaves: [] };
    });
  }

  unknown(label: string, base: Domain, source: Source): Term {
    const name = `${source}${base.kinds}`;
    return this.#intern(`?${label} ${name}`, (id) => {
      const leaves: Term[] = [];
      const term: Term = { id, form: "unknown", name, parts: [], base, isJson: !(base.kinds & EXOTIC), leaves, source };
      leaves.push(term);
      return term;
    });
  }

  apply(operator: Operator, parts: readonly Term[]): Term {
    if (!operator.isBlurred && parts.every(({ form }) => form === "constant")) {
      const values = parts.map(({ value }) => value);
      return this.constant(compute(operator, values));
    }
    return this.#intern(`@${operator.name}(${parts.map(({ id }) => id)})`, (id) => {
      const leaves = [...new Set(parts.flatMap((part) => part.leaves))];
      const { kinds } = operator.gives(parts.map((part) => part.base ?? everything(part)));
      const holdsJson = operator.makesJson || !(kinds & (LIST | MAP)) || parts.every((part) => part.isJson);
      const isJson = !(kinds & EXOTIC) && holdsJson;
      const term: Term = { id, form: "applied", name: operator.name, operator, parts, isJson, leaves };
      if (operator.isBlurred) leaves.push(term);
      return term;
    });
  }

  byId(id: number): Term {
    const term = this.#byId[id];
    if (!term) throw new Error(`INVARIANT: no term has the id ${id}.`);
    return term;
  }

  /** The term that this whole text stands for. */
  byMarker(text: string): Term | undefined {
    const term = text.startsWith(MARK) ? this.#byId[Number(text.slice(MARK.length, -1))] : undefined;
    return term && markerOf(term) === text ? term : undefined;
  }

  #intern(key: string, make: (id: number) => Term): Term {
    let term = this.#byKey.get(key);
    if (!term) {
      term = make(this.#byId.length);
      this.#byKey.set(key, term);
      this.#byId.push(term);
    }
    return term;
  }
}

function everything({ isJson }: Term): Domain {
  return of(isJson ? JSON_VALUE | FAILS : ANY);
}

export function compute(operator: Operator, operands: readonly Outcome[]): Outcome {
  if (!operator.isLenient && operands.includes(undefined)) return undefined;
  try {
    return operator.compute(operands);
  } catch (error) {
    if (error instanceof EvaluationError || error instanceof RangeError) return undefined;
    throw error;
  }
}

/** Only what is not JSON has a `<` in it. */
function printConstant(value: Outcome): string {
  if (value === undefined) return "fails";
  if (typeof value === "string") return JSON.stringify(value).replaceAll("<", "\\u003c");
  if (typeof value !== "object" || value === null) return String(value);
  if (Array.isArray(value)) return `[${value.map(printConstant)}]`;
  if (value instanceof Date) return `<time ${nanosOf(value)}>`;
  if (value instanceof Duration) return `<span ${value.ns}>`;
  if (value instanceof Optional) return `<optional ${printConstant(value.value)}>`;
  return `{${Object.entries(value).map(([key, entry]) => `${printConstant(key)}:${printConstant(entry)}`)}}`;
}
