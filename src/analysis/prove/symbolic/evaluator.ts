import type { Json, JsonType } from "../../../common/json.js";
import { LIMITS } from "../../../common/limits.js";
import { concreteEvaluator, type Evaluator } from "../../../states/index.js";
import {
  type Edge,
  EvaluationError,
  type Expression,
  type Schema,
  type Scope,
  type Template,
} from "../../../workflow/index.js";
import {
  ANY,
  around,
  EXOTIC,
  finite,
  isWithin,
  kindsNamed,
  LIST,
  MAP,
  NUMBER,
  of,
  STRING,
  TRUE,
  VALUE,
} from "./domain.js";
import type { Branch } from "./facts.js";
import { Interpreter } from "./interpreter.js";
import { fromTerm, toTerm } from "./markers.js";
import { mapOf, SELECT, someElement, strict } from "./operators.js";
import { isSimple, truthOf } from "./relations.js";
import { assumeFit, fitting } from "./schemas.js";
import { IS_IN, SIZE } from "./shapes.js";
import { hasMarker, markerOf, type Operator, type Term } from "./terms.js";

/** The lists that `each` goes over whose length the file does not give, and how many items stand for any more. */
export interface Batches {
  readonly lists: readonly Template[];
  mostItems(list: Template): number;
}

const FAILURE = new EvaluationError("an expression has no value");

/** Answers the gate's questions about unknown values, with one answer on each branch. */
export class SymbolicEvaluator implements Evaluator {
  /** Every template that the gate has asked about. */
  readonly asked = new Set<Template>();
  /** The arguments of the call under way, which are taken to fit: a misfit is a move of its own. */
  given: Json | undefined;
  readonly #errors = new Map<unknown, Term>();
  #now: Term | undefined;
  #hasUnread = false;

  constructor(
    private readonly branch: Branch,
    private readonly batches: Batches,
    /** Values in `set` to take for anything of the given kinds, unevaluated. */
    private readonly unread: ReadonlyMap<Template, number>,
  ) {}

  get now(): Term | undefined {
    return this.#now;
  }

  holds({ ast, holdsIfUndecided }: Expression, scope: Scope): boolean {
    const truth = this.#interpreter(scope).test(ast);
    if (truth !== undefined) return truth;
    // Why an expression has no value is not followed, so it may be undecided or have failed.
    if (holdsIfUndecided && this.branch.choose(2) === 0) return true;
    throw FAILURE;
  }

  value(template: Template, scope: Scope): Json {
    this.asked.add(template);
    const kinds = this.unread.get(template);
    if (kinds !== undefined) {
      // Any such value may fail to evaluate, which has the consequences of not fitting in.
      this.#hasUnread ||= !template.isConstant;
      return markerOf(this.branch.fresh(finite(kinds), "run"));
    }
    if (template.isConstant && !this.batches.lists.includes(template)) return template.evaluate(scope);
    const { branch } = this;
    const term = this.#interpreter(scope).fill(template);
    if (!branch.hasValue(term)) throw FAILURE;
    if (this.#mayNotBeJson(term) && branch.assumes("a number or a text too large for an expression")) throw FAILURE;
    if (branch.domainOf(term).kinds & NUMBER) branch.assume(term, finite(VALUE));
    return this.batches.lists.includes(template) ? this.#items(template, term) : fromTerm(branch, term);
  }

  problems(schema: Schema, value: Json): string[] {
    const { branch } = this;
    const term = toTerm(branch, value);
    if (term.form === "constant") return value === this.given ? [] : schema.problems(value);
    const fits = branch.terms.apply(fitting(schema), [term]);
    if (value === this.given) branch.chosen.push([fits, of(TRUE)]);
    else if (!truthOf(branch, fits)) return ["it does not fit"];
    assumeFit(branch, term, schema.json);
    return [];
  }

  hasType(value: Json, type: JsonType): boolean {
    const kinds = kindsNamed(type);
    return this.branch.split(toTerm(this.branch, value), [of(kinds), of(ANY & ~kinds)]) === 0;
  }

  fitsIn(bytes: number, value: Json): boolean {
    const mayBeLarge = (part: Json): boolean => {
      if (typeof part === "object") return part !== null && Object.values(part).some(mayBeLarge);
      if (typeof part !== "string" || !hasMarker(part)) return false;
      const { kinds, only } = this.branch.domainOf(toTerm(this.branch, part));
      return Boolean(kinds & (LIST | MAP) || (kinds & STRING && !only));
    };
    const isNearLimit = this.#hasUnread || mayBeLarge(value) || !concreteEvaluator.fitsIn(bytes / 2, value);
    return !(isNearLimit && this.branch.assumes("variables that outgrow their limit"));
  }

  /** The arguments of approvals are not kept, so any call may be the approved one, or not. */
  same(): boolean {
    return !this.branch.assumes("a call whose arguments are not the approved ones");
  }

  keywordTarget(edges: readonly Edge[], goal: string): string | undefined {
    const targets = [...new Set(edges.flatMap(({ keywords, target }) => (keywords ? [target] : [])))];
    if (!targets.length) return undefined;
    const route: Operator = {
      name: `route${JSON.stringify(edges.map(({ keywords, target }) => [keywords, target]))}`,
      compute: strict((text) => concreteEvaluator.keywordTarget(edges, String(text)) ?? null),
      gives: () => around([null, ...targets]),
      hints: { literals: edges.flatMap(({ keywords = [] }) => keywords), fields: [] },
    };
    const term = this.branch.terms.apply(route, [toTerm(this.branch, goal)]);
    const cases = [null, ...targets].map((target) => around([target]));
    return targets[this.branch.split(term, cases) - 1];
  }

  #interpreter(scope: Scope): Interpreter {
    return new Interpreter(this.branch, scope, (name) => {
      if (name === "error" && scope.error !== null) return this.#error(scope.error);
      if (name !== "now") return undefined;
      this.#now ??= this.branch.fresh(of(EXOTIC), "clock");
      return this.#now;
    });
  }

  /** Only whether there was a failure is followed, so that failures with the same consequences can be one move. */
  #error(fault: unknown): Term {
    const text = () => this.branch.fresh(of(STRING), "run");
    const term = this.#errors.get(fault) ?? this.branch.terms.apply(mapOf(["code", "message"]), [text(), text()]);
    this.#errors.set(fault, term);
    return term;
  }

  /** What comes from outside may hold an infinite number, or make a text longer than a string can be. */
  #mayNotBeJson(term: Term): boolean {
    if (!term.leaves.some(({ source }) => source === "input")) return false;
    const domain = this.branch.domainOf(term);
    const isAsGiven = term.form === "unknown" || term.operator === SELECT;
    if (!isWithin(domain, ~(LIST | MAP | (isAsGiven ? 0 : STRING)))) return true;
    return Boolean(domain.kinds & NUMBER) && !(Number.isFinite(domain.least) && Number.isFinite(domain.most));
  }

  /** A few elements, each of which may be any of the list's. The greatest count stands for all greater ones. */
  #items(template: Template, value: Term): Json {
    const { branch, batches } = this;
    const { terms } = branch;
    const list = toTerm(branch, fromTerm(branch, value));
    if (!this.hasType(markerOf(list), "array")) return null;

    const most = batches.mostItems(template);
    const lengths = Array.from({ length: most }, (_, length) => of(NUMBER, length, length));
    const tooLong = of(NUMBER, LIMITS.itemsPerEach + 1);
    const length = branch.split(terms.apply(SIZE, [list]), [
      ...lengths,
      of(NUMBER, most, LIMITS.itemsPerEach),
      tooLong,
    ]);
    if (length > most) throw FAILURE;

    return Array.from({ length }, (_, index) => {
      const item = terms.apply(someElement(batches.lists.indexOf(template), index), [list]);
      if (Array.isArray(list.value) && list.value.every(isSimple)) branch.assume(item, around(list.value));
      else branch.assume(terms.apply(IS_IN, [item, list]), of(TRUE));
      return markerOf(item);
    });
  }
}
