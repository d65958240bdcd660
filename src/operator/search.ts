import type { z } from "zod";
import type { StoredCall } from "../ledger/index.js";
import type { EventData, OfCaller } from "../states/model/events.js";
import { isoTime } from "./events.js";
import type { QUERY } from "./requests.js";
import type { RunRegistry } from "./run-registry.js";
import type { CallPage, FoundCall } from "./types.js";

const CALLS_PER_PAGE = 50;

export async function searchCalls(
  { ledger, clock }: RunRegistry,
  query: z.output<typeof QUERY.search>,
): Promise<CallPage> {
  const { limit = CALLS_PER_PAGE, since, until, ...filter } = query;
  const now = clock.now();
  const calls: FoundCall[] = [];
  let last = 0;
  for await (const call of ledger.findCalls({ ...filter, since: since?.(now), until: until?.(now) })) {
    if (calls.length === limit) return { calls, next: last };
    calls.push(toFoundCall(call, filter.rule));
    last = call.position;
  }
  return { calls };
}

function toFoundCall({ runId, step, time, data }: StoredCall, wantedRule: string | undefined): FoundCall {
  const call = data as EventData["call"] & Required<OfCaller>;
  return {
    run: runId,
    step,
    time: isoTime(time),
    tool: call.tool,
    use: call.use ?? null,
    arguments: call.arguments,
    outcome: call.outcome,
    code: call.code ?? null,
    rule: call.rule ?? wantedRule ?? call.observed?.[0]?.rule ?? null,
    caller: call.caller,
    observed: call.observed,
  };
}
