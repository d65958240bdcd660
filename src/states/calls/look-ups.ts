import type { Json, JsonObject } from "../../common/json.js";
import { LIMITS } from "../../common/limits.js";
import {
  type Call,
  type Each,
  EvaluationError,
  findUpstreamTool,
  type LookUp,
  type Scope,
} from "../../workflow/index.js";
import type { Moment } from "../draft.js";
import type { Request } from "../effects.js";
import { type Gate, requestKey } from "../gate.js";
import type { Verdict } from "../run.js";
import { callScope, evaluateAll } from "../scope.js";

/** The look-ups that must be sent before a call can be examined further. */
export interface Wanted {
  readonly requests: Map<string, Request>;
  concurrency: number;
}

interface Inquiry {
  readonly call: Call;
  readonly names: JsonObject;
  readonly facts: Readonly<Record<string, Verdict>>;
  readonly wanted: Wanted;
}

/** The value of one look-up, or undefined after adding what it lacks to `wanted`. Throws when it has failed. */
export function lookUp(moment: Moment, source: LookUp, { call, names, facts, wanted }: Inquiry): Json | undefined {
  const { name, use, each } = source;
  if (isKnownWrite(moment.gate, use)) throw new EvaluationError(`The look-up ${name} uses ${use}, which writes.`);

  const verdictFor = (more: JsonObject): Verdict | undefined => {
    const args = evaluateAll(moment, source.with, callScope(moment, call, { ...names, ...more }));
    const key = requestKey(use, args);
    const timeoutMs = each?.timeoutMs ?? call.timeoutMs;
    if (!facts[key]) wanted.requests.set(key, { use, arguments: args, timeoutMs });
    return facts[key];
  };

  if (each) {
    const found = itemsOf(moment, each, callScope(moment, call, names)).map((item) => {
      const verdict = verdictFor({ item });
      return verdict && itemResult(item, verdict);
    });
    if (found.every((result) => result !== undefined)) return found;
    wanted.concurrency = each.concurrency;
    return undefined;
  }

  const verdict = verdictFor({});
  if (verdict && verdict.outcome !== "success") {
    throw new EvaluationError(`The look-up ${name} failed (${verdict.code}): ${verdict.message}`);
  }
  return verdict && (verdict.value ?? null);
}

/** Writing a look-up declares it a read, as `effect: read` would, unless the upstream or the file says otherwise. */
function isKnownWrite({ workflow, catalog }: Gate, use: string): boolean {
  const calls = workflow.guarded.has(use) ? [...workflow.calls.values()] : [];
  const effects = calls.flatMap((call) => (call.use === use ? (call.effect ?? []) : []));
  if (effects.length) return effects.includes("write");
  return findUpstreamTool(catalog, use)?.annotations?.readOnlyHint === false;
}

export function itemsOf({ gate }: Moment, each: Each, scope: Scope): Json[] {
  const items = gate.evaluator.value(each.in, scope);
  if (!Array.isArray(items)) throw new EvaluationError("each.in is not a list.");
  if (items.length > LIMITS.itemsPerEach) {
    throw new EvaluationError(`each.in has ${items.length} items, and the limit is ${LIMITS.itemsPerEach}.`);
  }
  return items;
}

/** One element of `result` under `each`. */
export function itemResult(item: Json, { outcome, value, message }: Verdict): JsonObject {
  return { item, outcome: outcome === "success" ? outcome : "failure", result: value ?? message ?? null };
}
