import type { Json, JsonObject } from "../../common/json.js";
import { type Call, EvaluationError, findUpstreamTool, type LookUp } from "../../workflow/index.js";
import { isCommand } from "../../workflow/shell.js";
import type { Request } from "../model/effects.js";
import { type Gate, requestKey, type Snapshot } from "../model/gate.js";
import type { PendingJob, Verdict } from "../model/job.js";
import { callScope, evaluateAll, itemResult, itemsOf } from "../model/scope.js";

/** The look-ups that must be answered before a call can be decided. */
export interface WantedLookUps {
  readonly requests: Map<string, Request>;
  concurrency: number;
}

interface Query {
  readonly job: PendingJob;
  readonly call: Call;
  readonly names: JsonObject;
  readonly wanted: WantedLookUps;
}

/** The values of a call's look-ups by name, or undefined after adding to `wanted`. Throws when one has failed. */
export function lookUpFacts(snapshot: Snapshot, query: Query): JsonObject | undefined {
  const facts: JsonObject = {};
  for (const source of query.call.lookUps) {
    const value = lookUp(snapshot, source, { ...query, names: { ...query.names, ...facts } });
    if (value === undefined) return undefined;
    facts[source.name] = value;
  }
  return facts;
}

function lookUp(snapshot: Snapshot, source: LookUp, { job, call, names, wanted }: Query): Json | undefined {
  const { name, use, each } = source;
  if (isKnownWrite(snapshot.gate, use)) throw new EvaluationError(`The look-up ${name} uses ${use}, which writes.`);

  const verdictFor = (more: JsonObject): Verdict | undefined => {
    const args = evaluateAll(snapshot, source.with, callScope(snapshot, call, { ...names, ...more }));
    const key = requestKey(use, args);
    const verdict = job.facts?.[key];
    if (!verdict) wanted.requests.set(key, { use, arguments: args, timeoutMs: each?.timeoutMs ?? call.timeoutMs });
    return verdict;
  };

  if (each) {
    const found = itemsOf(snapshot, each, callScope(snapshot, call, names)).map((item) => {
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
  // A command writes only by its own arguments, and a look-up with those does not compile.
  if (isCommand(workflow, use)) return false;
  const calls = workflow.guarded.has(use) ? [...workflow.calls.values()] : [];
  const effects = calls.flatMap((call) => (call.use === use ? (call.effect ?? []) : []));
  if (effects.length) return effects.includes("write");
  return findUpstreamTool(catalog, use)?.annotations?.readOnlyHint === false;
}
