import { type Json, objectOf, valueAt } from "../../../common/json.js";
import { MAP, STRING } from "../symbolic/domain.js";
import { SELECT } from "../symbolic/operators.js";
import { compute, type Outcome, type Term } from "../symbolic/terms.js";
import { STORY_START } from "./samples.js";

/** A place in something that comes from outside: an unknown, and the keys that lead into it. */
export interface InputPath {
  readonly root: Term;
  readonly path: readonly (string | number)[];
}

/** Concrete values for the unknowns of one run. */
export class Assignment {
  readonly values = new Map<Term, Json | undefined>();

  constructor(
    private readonly definitions: ReadonlyMap<Term, Term>,
    /** The readings of the clock, in order. */
    private readonly clocks: readonly Term[],
  ) {}

  /** What an unknown is. It is plain while nothing has asked for more. */
  valueOf(unknown: Term): Json {
    if (unknown.source === "clock") {
      const earlier = this.clocks.slice(0, this.clocks.indexOf(unknown) + 1);
      return Math.max(STORY_START, ...earlier.map((clock) => Number(this.values.get(clock) ?? 0)));
    }
    const value = this.values.get(unknown);
    if (value !== undefined) return value;
    return unknown.base?.kinds === STRING ? "" : (unknown.base?.kinds ?? 0) & MAP ? {} : [];
  }

  evaluate(term: Term, memo = new Map<Term, Outcome>()): Outcome {
    if (term.form === "constant") return term.value;
    if (memo.has(term)) return memo.get(term);
    const { operator, parts, source } = term;
    const definition = this.definitions.get(term);
    let value: Outcome;
    if (definition) value = this.evaluate(definition, memo);
    else if (operator)
      value = compute(
        operator,
        parts.map((part) => this.evaluate(part, memo)),
      );
    else value = source === "clock" ? new Date(Number(this.valueOf(term))) : this.valueOf(term);
    memo.set(term, value);
    return value;
  }

  /** Calls `visit` on a term and on all that it is made of, through the variables that it was kept in. */
  walk(term: Term, visit: (part: Term) => void, seen = new Set<Term>()): void {
    if (seen.has(term)) return;
    seen.add(term);
    visit(term);
    const definition = this.definitions.get(term);
    for (const part of definition ? [definition] : term.parts) this.walk(part, visit, seen);
  }

  pathOf(term: Term): InputPath | undefined {
    const definition = this.definitions.get(term);
    if (definition) return this.pathOf(definition);
    if (term.form === "unknown") return { root: term, path: [] };
    const [owner, keyTerm] = term.parts;
    const key = term.operator === SELECT && keyTerm ? this.evaluate(keyTerm) : term.operator?.index;
    if (typeof key !== "string" && typeof key !== "number") return undefined;
    const outer = owner && this.pathOf(owner);
    return outer && { root: outer.root, path: [...outer.path, key] };
  }

  read({ root, path }: InputPath): Json | undefined {
    return valueAt(this.valueOf(root), path);
  }

  write({ root, path }: InputPath, value: Json | undefined): void {
    this.values.set(root, replaced(this.valueOf(root), path, value));
  }
}

const LONGEST_LIST = 1000;

function replaced(
  whole: Json | undefined,
  [key, ...rest]: InputPath["path"],
  value: Json | undefined,
): Json | undefined {
  if (key === undefined) return value;
  if (typeof key === "number" && Number.isInteger(key) && key >= 0 && key < LONGEST_LIST) {
    const list = Array.isArray(whole) ? whole : [];
    const element = replaced(list[key], rest, value);
    if (element === undefined) return list.slice(0, key);
    return Array.from({ length: Math.max(list.length, key + 1) }, (_, index) =>
      index === key ? element : (list[index] ?? element),
    );
  }
  const map = objectOf(whole);
  const entry = replaced(Object.hasOwn(map, key) ? map[key] : undefined, rest, value);
  return entry === undefined
    ? Object.fromEntries(Object.entries(map).filter(([name]) => name !== String(key)))
    : { ...map, [key]: entry };
}
