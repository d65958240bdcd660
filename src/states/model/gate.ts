import Big from "big.js";
import stableStringify from "safe-stable-stringify";
import { fitsIn, type Json, type JsonObject, type JsonType, jsonTypeOf } from "../../common/json.js";
import type { QuotaChange, QuotaWindow } from "../../common/quotas.js";
import { USUAL_DAEMON_URL } from "../../common/urls.js";
import {
  type Call,
  type Catalog,
  type Edge,
  type Expression,
  keywordTarget,
  type Schema,
  type Scope,
  type Template,
  type Workflow,
} from "../../workflow/index.js";
import type { Effect } from "./effects.js";
import type { RunEvent } from "./events.js";
import type { Run } from "./run.js";

/** All that the rules may know besides the run and the input. */
export interface Gate {
  readonly workflow: Workflow;
  readonly catalog: Catalog;
  readonly evaluator: Evaluator;
  /** False in a process that has no tools, or while another holds the run's lease. Due calls then stay due. */
  readonly canSend: boolean;
  /** Whether the write with this `requestKey` is in doubt in another run of the workflow. */
  readonly inDoubtElsewhere: (key: string) => boolean;
  /** The other runs of the same caller that list this `requestKey` among their `writesToShare`. */
  readonly callersOtherRuns: (key: string) => readonly Run[];
  /** A value of the run as operators are shown it, with its secrets masked. */
  readonly mask: (value: Json, run: Run) => Json;
  /** Where people reach the cockpit, with no slash at the end. */
  readonly cockpitUrl: () => string;
  readonly spending: Spending;
  /** The marks that a conversation has now, sorted. Undefined where that is not known, so the run's copy stands. */
  readonly conversationMarks: (id: string) => string[] | undefined;
  /** Sees each effect with the run and the events of that instant, which one input may take further. */
  readonly onEffect?: (effect: Effect, soFar: Snapshot & Advance) => void;
  /** Sees each step that is about to be judged. */
  readonly onStep?: (step: Call) => void;
}

/** What all runs of the workflow have spent of its quotas. */
export interface Spending {
  /** The sum of the spends in a window that ends at `time`, without those of the sources in `except`. */
  spent(window: QuotaWindow & { readonly time: number }, except: readonly string[]): Big;
  /** The time of the spend by which a window's oldest spends add up to `amount`. Undefined if they never do. */
  timeOfReaching(window: QuotaWindow, amount: Big): number | undefined;
}

const NOTHING_SPENT: Spending = { spent: () => new Big(0), timeOfReaching: () => undefined };

/** A run as the rules see it at one instant. */
export interface Snapshot {
  readonly gate: Gate;
  readonly run: Run;
  readonly now: number;
  /** What the present input has spent and refunded so far, which `gate.spending` does not know yet. */
  readonly quotaChanges?: readonly QuotaChange[];
}

/** The outcome of one input. Nothing has happened until the shell commits it. */
export interface Advance {
  readonly run: Run;
  readonly events: readonly RunEvent[];
  readonly effects: readonly Effect[];
  /** To be committed together with the run and the events. */
  readonly quotaChanges?: readonly QuotaChange[];
}

/** Every question that the rules ask of a value goes through here, so that a prover can answer in its own way. */
export interface Evaluator {
  holds(condition: Expression, scope: Scope): boolean;
  value(template: Template, scope: Scope): Json;
  problems(schema: Schema, value: Json): string[];
  hasType(value: Json, type: JsonType): boolean;
  fitsIn(bytes: number, value: Json): boolean;
  same(a: Json, b: Json): boolean;
  keywordTarget(edges: readonly Edge[], goal: string): string | undefined;
}

export const concreteEvaluator: Evaluator = {
  holds: (condition, scope) => condition.holds(scope),
  value: (template, scope) => template.evaluate(scope),
  problems: (schema, value) => schema.problems(value),
  hasType: (value, type) => jsonTypeOf(value) === type,
  fitsIn,
  same: sameJson,
  keywordTarget,
};

const NO_TOOLS: Catalog = new Map();

/** A gate for one workflow. Unless told otherwise it has no upstreams and starts no call. */
export function createGate(workflow: Workflow, parts: Partial<Omit<Gate, "workflow">> = {}): Gate {
  return {
    workflow,
    catalog: parts.catalog ?? NO_TOOLS,
    evaluator: parts.evaluator ?? concreteEvaluator,
    canSend: parts.canSend ?? false,
    inDoubtElsewhere: parts.inDoubtElsewhere ?? (() => false),
    callersOtherRuns: parts.callersOtherRuns ?? (() => []),
    mask: parts.mask ?? ((value) => value),
    cockpitUrl: parts.cockpitUrl ?? (() => USUAL_DAEMON_URL),
    spending: parts.spending ?? NOTHING_SPENT,
    conversationMarks: parts.conversationMarks ?? (() => undefined),
    onEffect: parts.onEffect,
    onStep: parts.onStep,
  };
}

/** Equal for two calls exactly when they are the same call, whatever the order of their keys. */
export function requestKey(tool: string, args: JsonObject): string {
  return `${tool} ${stableStringify(args)}`;
}

export function sameJson(a: Json, b: Json): boolean {
  return a === b || stableStringify(a) === stableStringify(b);
}
