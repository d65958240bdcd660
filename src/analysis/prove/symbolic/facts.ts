import { type Domain, FAILS, isNarrower, MAP, meet, of, VALUE } from "./domain.js";
import { consequencesOf } from "./inference.js";
import { mayFail, SELECT } from "./operators.js";
import type { Source, Term, Terms } from "./terms.js";

export type Known = ReadonlyMap<Term, Domain>;
export type Fact = readonly [Term, Domain];

/** The facts of a branch contradict each other, so no run takes it. */
export const IMPOSSIBLE = Symbol("impossible");

/** Some runs can't be followed, so nothing can be proved. The message says why. */
export class OutOfReach extends Error {}

const MOST_CHOICES = 400;
const MOST_BRANCHES = 3000;
const ROUNDS_OF_INFERENCE = 3;

/** Runs `follow` once for every sequence of choices that it can make. */
export function* branches<Result>(
  start: { terms: Terms; known: Known; depth: number },
  follow: (branch: Branch) => Result,
): Generator<Result> {
  const waiting: (readonly number[])[] = [[]];
  for (let count = 0, script = waiting.pop(); script; script = waiting.pop()) {
    if (++count > MOST_BRANCHES) throw new OutOfReach(`One input can turn out in more than ${MOST_BRANCHES} ways.`);
    try {
      yield follow(new Branch(start.terms, start.known, start.depth, script, waiting));
    } catch (error) {
      if (error !== IMPOSSIBLE) throw error;
    }
  }
}

/** One way that one input may turn out: the choices made on it, and what they say of the unknowns. */
export class Branch {
  readonly known: Map<Term, Domain>;
  /** What was chosen on this branch, in order. Concrete values must meet it. */
  readonly chosen: Fact[] = [];
  /** Something unusual that the branch needs, and that no fact expresses. */
  assumption: string | undefined;
  readonly #made: number[] = [];
  #unknowns = 0;

  constructor(
    readonly terms: Terms,
    known: Known,
    readonly depth: number,
    private readonly script: readonly number[],
    private readonly waiting: (readonly number[])[],
  ) {
    this.known = new Map(known);
  }

  /** A number below `count`. The other ones are taken on other branches. */
  choose(count: number): number {
    if (count === 0) throw IMPOSSIBLE;
    if (count === 1) return 0;
    const made = this.#made;
    if (made.length >= MOST_CHOICES) throw new OutOfReach("A loop of automatic moves depends on unknown values.");
    if (made.length >= this.script.length) {
      for (let other = count - 1; other > 0; other--) this.waiting.push([...made, other]);
    }
    const choice = this.script[made.length] ?? 0;
    made.push(choice);
    return choice;
  }

  /** Branches on whether an unusual thing happens here, and notes it on the branch where it does. */
  assumes(what: string): boolean {
    if (this.choose(2) === 0) return false;
    this.assumption = what;
    return true;
  }

  /** Labels are reused across branches, but never along one run. */
  fresh(base: Domain, source: Source): Term {
    return this.terms.unknown(`${this.depth}.${this.#unknowns++}`, base, source);
  }

  domainOf(term: Term): Domain {
    const { operator, parts, base = of(0) } = term;
    const operands = parts.map((part) => this.domainOf(part));
    const mustFail = !operator?.isLenient && operands.some(({ kinds }) => kinds === FAILS);
    const derived = mustFail ? of(FAILS) : (operator?.gives(operands) ?? base);
    const fact = this.known.get(term);
    return fact ? meet(derived, fact) : derived;
  }

  /** Picks the case that the term is in. The cases must cover all that it can be. */
  split(term: Term, cases: readonly Domain[]): number {
    const domain = this.domainOf(term);
    const open = cases.flatMap((one, index) => (meet(domain, one).kinds ? [index] : []));
    const index = open[this.choose(open.length)] ?? 0;
    if (open.length > 1) this.assume(term, cases[index] ?? domain);
    return index;
  }

  hasValue(term: Term): boolean {
    return this.split(term, [of(VALUE), of(FAILS)]) === 0;
  }

  assume(term: Term, domain: Domain): void {
    this.chosen.push([term, domain]);
    this.#narrow(term, domain);
    for (let round = 0; round < ROUNDS_OF_INFERENCE && this.#infer(); round++);
  }

  /** Says whether the fact is new. */
  #narrow(term: Term, domain: Domain): boolean {
    const before = this.domainOf(term);
    const after = meet(before, domain);
    if (!after.kinds) throw IMPOSSIBLE;
    if (!isNarrower(after, before)) return false;
    this.known.set(term, meet(this.known.get(term) ?? domain, domain));

    const { operator, parts } = term;
    if (!operator || operator.isLenient || mayFail([after])) return true;
    for (const part of parts) this.#narrow(part, of(VALUE));
    const [owner, key] = parts;
    if (operator === SELECT && owner && typeof key?.value === "string") this.#narrow(owner, of(MAP));
    return true;
  }

  /** Says whether anything new follows from the facts. */
  #infer(): boolean {
    let isNews = false;
    for (const fact of [...this.known]) {
      for (const [term, domain] of consequencesOf(fact, this)) isNews = this.#narrow(term, domain) || isNews;
    }
    return isNews;
  }
}
