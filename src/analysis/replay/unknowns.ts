import type { Json, JsonType } from "../../common/json.js";
import { concreteEvaluator, type Evaluator } from "../../states/index.js";
import {
  type Answer,
  EvaluationError,
  type Expression,
  type Schema,
  type Scope,
  type Template,
  type Workflow,
} from "../../workflow/index.js";
import { answerWith } from "../play.js";

/** Stands for a value that the record lacks. It has the form of a mask, so one test finds both. */
export const UNRECORDED = "[redacted:unrecorded:-]";

/** Whether `value` stands for arguments that the record lacks. */
export function isUnrecorded(value: unknown): boolean {
  return typeof value === "object" && value !== null && Object.hasOwn(value, UNRECORDED);
}

export type MaskTest = (value: Json) => boolean;

/** The expressions that a replay can do without, when they need a value that the record lacks. */
export interface Roles {
  /** The conditions that only admit a call. One that can't be told is taken to hold, as it did. */
  readonly guards: ReadonlySet<Expression | undefined>;
  /** Those of observed rules, on which nothing rests. */
  readonly observed: ReadonlySet<Expression | Template | undefined>;
}

export function rolesIn({ calls, rules, observedRules }: Workflow): Roles {
  const tools = [...calls.values()].filter(({ kind }) => kind !== "step");
  const guards = [...tools, ...rules].flatMap(({ require, approval }) => [
    approval?.when,
    ...require.map(({ that }) => that),
  ]);
  const entries = [
    ...[...calls.values()].flatMap(({ observed }) => observed),
    ...observedRules.flatMap(({ require }) => require),
  ];
  return {
    guards: new Set([...tools.map(({ when }) => when), ...guards]),
    observed: new Set([
      ...entries.flatMap((entry) => [entry.that, entry.else]),
      ...observedRules.flatMap(({ approval, quota }) => [
        approval?.when,
        approval?.message,
        quota?.per,
        quota?.amount,
        quota?.else,
      ]),
    ]),
  };
}

/** Evaluates as the live gate does, and notices when an answer would rest on a masked or unrecorded value. */
export class Unknowns implements Evaluator {
  /** The verdict on the present call can't be told. */
  inDoubt = false;
  /** Nor can the states and variables, from here on. */
  lostTrack = false;
  /** What observed rules make of the present call can't be told. */
  observedInDoubt = false;
  /** The last expression that had no value, as it is written, and why it had none. */
  lastFailure: { readonly source: Json; readonly message: string } | undefined;
  readonly fitsIn = concreteEvaluator.fitsIn;
  readonly same = concreteEvaluator.same;
  readonly keywordTarget = concreteEvaluator.keywordTarget;
  readonly #roles: Roles;
  readonly #isMasked: MaskTest;
  #isWatching: boolean;

  constructor(roles: Roles, isMasked: MaskTest, hasMasks: boolean) {
    this.#roles = roles;
    this.#isMasked = isMasked;
    this.#isWatching = hasMasks;
  }

  isMasked(value: Json): boolean {
    return this.#isWatching && this.#isMasked(value);
  }

  /** A success whose result is not known. */
  unrecordedAnswer(): Answer {
    this.#isWatching = true;
    return answerWith(UNRECORDED);
  }

  holds(condition: Expression, scope: Scope): boolean {
    if (!this.#readsMask(condition, scope))
      return this.#noting(condition, () => concreteEvaluator.holds(condition, scope));
    if (!this.#roles.guards.has(condition)) return this.#giveUp(condition);
    this.inDoubt = true;
    return true;
  }

  value(template: Template, scope: Scope): Json {
    const readsMask = this.#readsMask(template, scope);
    try {
      const value = this.#noting(template, () => concreteEvaluator.value(template, scope));
      // A mask that is only passed along will be noticed where it is used.
      if (!readsMask || this.isMasked(value)) return value;
    } catch (error) {
      if (!readsMask) throw error;
    }
    return this.#giveUp(template);
  }

  problems(schema: Schema, value: Json): string[] {
    return this.isMasked(value) ? [] : concreteEvaluator.problems(schema, value);
  }

  /** A mask is a text, whatever it stands for. */
  hasType(value: Json, type: JsonType): boolean {
    return (typeof value === "string" && this.isMasked(value)) || concreteEvaluator.hasType(value, type);
  }

  #noting<Result>({ source }: Expression | Template, evaluate: () => Result): Result {
    try {
      return evaluate();
    } catch (error) {
      if (error instanceof EvaluationError) this.lastFailure = { source, message: error.message };
      throw error;
    }
  }

  #giveUp(source: Expression | Template): never {
    if (this.#roles.observed.has(source)) this.observedInDoubt = true;
    else this.lostTrack = true;
    throw new EvaluationError("It needs a value that is not in the record.");
  }

  #readsMask(source: Expression | Template, scope: Scope): boolean {
    if (!this.#isWatching) return false;
    const wasLost = this.lostTrack;
    let found = false;
    try {
      source.evaluate(watched(scope, (text) => (found ||= this.#isMasked(text))));
    } catch (error) {
      if (!(error instanceof EvaluationError)) throw error;
    }
    // A `let` that gave up on the way only matters through the expression that read it.
    found ||= this.lostTrack !== wasLost;
    this.lostTrack = wasLost;
    return found;
  }
}

/** A view of `value` that reports each text that is read from it, at any depth. */
function watched<Value extends object>(value: Value, onText: (text: string) => void): Value {
  return new Proxy(value, {
    get(target, key) {
      const part: unknown = Reflect.get(target, key);
      if (typeof part === "string") onText(part);
      else if (isUnrecorded(part)) onText(UNRECORDED);
      return typeof part === "object" && part !== null && !(part instanceof Date) ? watched(part, onText) : part;
    },
  });
}

/** A quick test that spares most episodes the watch for masks. */
export function showsMask(value: Json | undefined): boolean {
  if (typeof value === "string") return value.includes("[redacted:");
  return typeof value === "object" && value !== null && Object.values(value).some(showsMask);
}
