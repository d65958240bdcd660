import { isJsonObject, type Json, type JsonObject } from "../../../common/json.js";
import { beside, type Domain, finite, JSON_VALUE, meet, NUMBER, soleValue } from "../symbolic/domain.js";
import type { Branch } from "../symbolic/facts.js";
import { toTerm } from "../symbolic/markers.js";
import { markerOf, type Term } from "../symbolic/terms.js";
import { kindsOfVariable, type Space } from "./space.js";

/** An unknown, and the term that it took the place of. */
export type Definition = readonly [Term, Term];

const MOST_NUMBERS = 256;
const MOST_OTHER_VALUES = 32;
const MOST_ENTRIES_KEPT = 8;

/**
 * Keeps the variables of runs finitely many. A computed value becomes one unknown that inherits the facts about it, and
 * so does a constant once its variable has had too many.
 */
export class Variables {
  readonly #seen = new Map<string, Set<Term>>();

  readonly #bounds: readonly number[];

  constructor(private readonly space: Space) {
    this.#bounds = space.focus.landmarks.flatMap((bound) => [beside(bound, -1), bound, beside(bound, 1)]);
  }

  simplify(
    branch: Branch,
    vars: JsonObject,
    before: JsonObject | undefined,
  ): { vars: JsonObject; definitions: Definition[] } {
    const definitions: Definition[] = [];
    const replacements = new Map<Term, Term>();
    const replace = (term: Term, kinds: number) => {
      const unknown = branch.fresh(finite(kinds), "run");
      definitions.push([unknown, term]);
      return unknown;
    };

    const follow = (name: string, value: Json, isWhole: boolean): Json => {
      const term = toTerm(branch, value);
      if (term.form === "unknown" && term.source === "run" && soleValue(branch.domainOf(term)) === undefined)
        return value;
      const domain = branch.domainOf(term);
      const constant = term.form === "constant" ? value : (soleValue(domain) as Json | undefined);
      if (constant !== undefined && this.#isWorthKeeping(name, branch.terms.constant(constant))) return constant;
      if (isWhole && term.form !== "constant" && isJsonObject(value) && term.parts.length <= MOST_ENTRIES_KEPT) {
        return Object.fromEntries(Object.entries(value).map(([key, entry]) => [key, follow(name, entry, false)]));
      }
      const unknown = (term.form !== "constant" && replacements.get(term)) || replace(term, domain.kinds & JSON_VALUE);
      if (term.form !== "constant") replacements.set(term, unknown);
      branch.known.set(unknown, this.#widen(domain, term.form === "constant"));
      return markerOf(unknown);
    };

    const entries = Object.entries(vars).map(([name, value]) => {
      if (value === before?.[name]) return [name, value];
      if (this.space.focus.names.has(name)) return [name, follow(name, value, true)];
      const term = toTerm(branch, value);
      return [name, markerOf(replace(term, kindsOfVariable(this.space.workflow, name)))];
    });
    restateFacts(branch, replacements);
    return { vars: Object.fromEntries(entries), definitions };
  }

  #isWorthKeeping(name: string, constant: Term): boolean {
    const seen = this.#seen.get(name) ?? new Set();
    this.#seen.set(name, seen);
    const { value } = constant;
    const isInReach = typeof value === "number" && Math.abs(value) <= this.space.focus.reach(name);
    const isWritten = typeof value === "number" && this.space.focus.landmarks.includes(value);
    const room = isInReach || isWritten ? MOST_NUMBERS : typeof value === "number" ? 0 : MOST_OTHER_VALUES;
    if (seen.size < room) seen.add(constant);
    return seen.has(constant);
  }

  /** Moves the bounds out to the nearest numbers that the file mentions, of which there are few. */
  #widen(domain: Domain, wasConstant: boolean): Domain {
    const least = this.#bounds.findLast((bound) => bound <= domain.least) ?? -Infinity;
    const most = this.#bounds.find((bound) => bound >= domain.most) ?? Infinity;
    const only = wasConstant || domain.kinds & NUMBER ? undefined : domain.only;
    return meet(finite(JSON_VALUE), { ...domain, least, most, only });
  }
}

/** Says each fact again of the unknowns that took the place of terms in it. */
function restateFacts({ known, terms }: Branch, replacements: ReadonlyMap<Term, Term>): void {
  if (!replacements.size) return;
  const rewrite = (term: Term): Term =>
    replacements.get(term) ?? (term.operator ? terms.apply(term.operator, term.parts.map(rewrite)) : term);
  for (const [term, domain] of [...known]) {
    const rewritten = replacements.has(term) ? term : rewrite(term);
    if (rewritten !== term) known.set(rewritten, domain);
  }
}
