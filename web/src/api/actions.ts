import { announce } from "../ui/toast.js";
import { cache } from "./cache.js";
import type { DecisionResult } from "./client.js";
import { KEYS } from "./queries.js";

/** Tells the operator how an action ended. One that the gate turned down is thrown, like any other failure. */
export async function carryOut(action: Promise<DecisionResult>): Promise<DecisionResult> {
  // An approver has no stream of events to say that the inbox has changed.
  const result = await action.finally(() => void cache.invalidateQueries({ queryKey: KEYS.inbox }));
  const { outcome, message, warning } = result;
  if (outcome === "failure" || outcome === "refused") throw new Error(message);
  announce(warning ?? message, { isWarning: warning !== undefined });
  return result;
}
