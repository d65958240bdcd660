import { announce } from "../ui/toast.js";
import type { DecisionResult } from "./client.js";

/** Tells the operator how an action ended. One that the gate turned down is thrown, like any other failure. */
export async function carryOut(action: Promise<DecisionResult>): Promise<void> {
  const { outcome, message } = await action;
  if (outcome === "failure" || outcome === "refused") throw new Error(message);
  announce(message);
}
