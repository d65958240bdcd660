import type { Json } from "../../../common/json.js";
import { toJson } from "../../../workflow/expressions/values.js";
import type { Step } from "../explore/nodes.js";
import { contains } from "../symbolic/domain.js";
import type { Fact } from "../symbolic/facts.js";
import { WITH_BOUND } from "../symbolic/operators.js";
import type { Outcome, Term } from "../symbolic/terms.js";
import { Assignment, type InputPath } from "./assignment.js";
import { candidatesFor, edgesOf, type Hints, HOUR_MS, STORY_START, sampleOf } from "./samples.js";

const SPARE_ROUNDS = 30;
const MOST_PATHS = 12;
const TIMES = [
  ...Array.from({ length: 24 }, (_, hour) => hour),
  ...[1, 2, 3, 4, 5, 6, 31, 400, 40_000].map((days) => days * 24),
].map((hours) => STORY_START + hours * HOUR_MS);

/**
 * Looks for values that meet what was chosen on these steps, by mending one unmet fact at a time. What it finds is only
 * a guess, and may meet less than all: the gate is the judge.
 */
export function solve(steps: readonly Step[], deadline: number): Assignment {
  const clocks = steps.flatMap(({ supplied }) => supplied.now ?? []);
  const assignment = new Assignment(new Map(steps.flatMap(({ definitions }) => definitions)), clocks);
  const facts = steps.flatMap(({ chosen }) => chosen);
  const factsByRoot = new Map<Term, Fact[]>();
  for (const fact of facts) {
    assignment.walk(fact[0], (part) => {
      // Time only goes on, so one reading of the clock bears on all the others.
      for (const root of part.source === "clock" ? clocks : part.form === "unknown" ? [part] : [])
        factsByRoot.set(root, [...(factsByRoot.get(root) ?? []), fact]);
    });
  }
  startFromSchemas(assignment, facts);

  // A fact that stays unmet weighs more each round, until it is worth breaking others for.
  const weights = new Map<Fact, number>();
  const hopeless = new Set<Fact>();
  for (let round = 0; round < facts.length + SPARE_ROUNDS && performance.now() < deadline; round++) {
    const unmet = unmetOf(assignment, facts).filter((fact) => !hopeless.has(fact));
    const fact = unmet[round % 2 ? unmet.length - 1 : 0];
    if (!fact) break;
    weights.set(fact, (weights.get(fact) ?? 1) + 1);
    if (!mend(assignment, fact, factsByRoot, weights)) hopeless.add(fact);
  }
  return assignment;
}

function unmetOf(assignment: Assignment, facts: readonly Fact[]): Fact[] {
  const memo = new Map<Term, Outcome>();
  return facts.filter(([term, domain]) => !contains(domain, assignment.evaluate(term, memo)));
}

function startFromSchemas(assignment: Assignment, facts: readonly Fact[]): void {
  for (const [{ operator, parts }, domain] of facts) {
    const input = parts[0] && assignment.pathOf(parts[0]);
    if (input && operator?.schema && contains(domain, true))
      assignment.write(input, sampleOf(operator.schema, operator.schema));
  }
}

/** Makes the change that leaves least unmet. Says whether any input could be changed. */
function mend(
  assignment: Assignment,
  fact: Fact,
  factsByRoot: ReadonlyMap<Term, Fact[]>,
  weights: ReadonlyMap<Fact, number>,
): boolean {
  const weigh = (facts: readonly Fact[]) =>
    unmetOf(assignment, facts).reduce((sum, one) => sum + (weights.get(one) ?? 1), 0);
  let best: { input: InputPath; value: Json | undefined; gain: number } | undefined;
  for (const input of pathsIn(assignment, fact[0])) {
    const related = factsByRoot.get(input.root) ?? [];
    const [before, original] = [weigh(related), assignment.values.get(input.root)];
    const candidates =
      input.root.source === "clock"
        ? TIMES
        : candidatesFor(assignment.read(input), hintsIn(assignment, [fact, ...related]));
    for (const value of candidates) {
      assignment.write(input, value);
      const isOfItsKind =
        input.root.source === "clock" || !input.root.base || contains(input.root.base, assignment.valueOf(input.root));
      // A step towards the fact is worth a little, such as one of two operands that are both missing.
      const progress = unmetOf(assignment, [fact]).length ? Number(typeof value === "number") / 4 : 0.5;
      const gain = isOfItsKind ? before - weigh(related) + progress : -Infinity;
      if (gain > (best?.gain ?? -Infinity)) best = { input, value, gain };
      assignment.values.set(input.root, original);
    }
  }
  if (best && best.gain > 0) assignment.write(best.input, best.value);
  return best !== undefined;
}

/** Those that have no value yet come first, and the deepest among equals. */
function pathsIn(assignment: Assignment, term: Term): InputPath[] {
  const inputs = new Map<string, InputPath>();
  assignment.walk(term, (part) => {
    const input = part.operator === WITH_BOUND ? undefined : assignment.pathOf(part);
    if (input) inputs.set(JSON.stringify([input.root.id, input.path]), input);
  });
  const isSet = (input: InputPath) => Number(assignment.read(input) !== undefined);
  return [...inputs.values()].sort((a, b) => isSet(a) - isSet(b) || b.path.length - a.path.length).slice(0, MOST_PATHS);
}

function hintsIn(assignment: Assignment, facts: readonly Fact[]): Hints {
  const hints: Hints = { values: [], fields: [] };
  const [memo, seen] = [new Map<Term, Outcome>(), new Set<Term>()];
  const visit = (part: Term) => {
    const { literals = [], fields = [] } = part.operator?.hints ?? {};
    const values = [assignment.evaluate(part, memo), ...literals];
    hints.values.push(
      ...values.flatMap((value) =>
        value === undefined || value === Infinity || value === -Infinity ? [] : [toJson(value)],
      ),
    );
    hints.fields.push(...fields.filter((field) => !hints.fields.includes(field)));
  };
  for (const [term, domain] of facts) {
    hints.values.push(...edgesOf(domain));
    assignment.walk(term, visit, seen);
  }
  return hints;
}
