import type { z } from "zod";
import type { StoredCall } from "../ledger/index.js";
import { type EventData, leavesDoubt, type OfCaller } from "../states/model/events.js";
import { isoTime } from "./events.js";
import { findRun } from "./find-run.js";
import type { QUERY } from "./requests.js";
import type { RunRegistry } from "./run-registry.js";
import type { CallPage, FoundCall } from "./types.js";

const CALLS_PER_PAGE = 50;

export async function searchCalls(
  { ledger, clock }: RunRegistry,
  query: z.output<typeof QUERY.search>,
): Promise<CallPage> {
  const { limit = CALLS_PER_PAGE, since, until, run, ...filter } = query;
  const runId = run && (await findRun(ledger, run)).id;
  const now = clock.now();
  const calls: FoundCall[] = [];
  let last = 0;
  for await (const call of ledger.findCalls({ ...filter, runId, since: since?.(now), until: until?.(now) })) {
    if (calls.length === limit) return { calls, next: last };
    calls.push(toFoundCall(call, filter.rule));
    last = call.position;
  }
  return { calls };
}

/** The step of the nearest refused call after a step, or else before one. With neither, that of the last. */
export async function findRefusal(
  { ledger }: RunRegistry,
  run: string,
  { after, before = Number.MAX_SAFE_INTEGER }: z.output<typeof QUERY.refusal>,
): Promise<{ step: number | null }> {
  const { id: runId } = await findRun(ledger, run);
  const steps = after === undefined ? { before } : { after };
  for await (const { step } of ledger.findCalls({ runId, steps, outcome: "refused" })) return { step };
  return { step: null };
}

function toFoundCall({ runId, runName, step, time, data }: StoredCall, wantedRule: string | undefined): FoundCall {
  const call = data as EventData["call"] & Required<OfCaller> & Pick<FoundCall, "workflow" | "cut">;
  return {
    run: runId,
    runName,
    workflow: call.workflow,
    step,
    time: isoTime(time),
    tool: call.tool,
    use: call.use ?? null,
    arguments: call.arguments,
    outcome: call.outcome,
    code: call.code ?? null,
    message: call.message ?? null,
    rule: call.rule ?? wantedRule ?? call.observed?.[0]?.rule ?? null,
    caller: call.caller,
    observed: call.observed,
    cut: call.cut,
    undoes: call.undoes,
    native: call.native,
    inDoubt: leavesDoubt(call) || undefined,
  };
}
