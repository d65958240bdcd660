import type { StoredRun } from "../../ledger/index.js";
import { runOf } from "../../runs/index.js";
import type { OperatorInput } from "../../states/index.js";
import { findRun } from "../find-run.js";
import type { RunRegistry } from "../run-registry.js";
import { detailOf } from "../run-views.js";
import type { ActionResult, RunDetail } from "../types.js";

export type Input<Type extends OperatorInput["type"]> = OperatorInput & { type: Type };
export type Ending = Omit<ActionResult, "run">;

export function operate(registry: RunRegistry, stored: StoredRun, input: OperatorInput): Promise<void> {
  return registry.withHost(stored, (host) => host.operate(input));
}

/** For an action that is meant to let the run go on. `before` is the run as the action found it. */
export async function successOf(registry: RunRegistry, before: StoredRun, message: string): Promise<ActionResult> {
  const result = await resultOf(registry, before, { outcome: "success", message });
  return { ...result, warning: setbackOf(before, result.run) };
}

function setbackOf(before: StoredRun, { frozen, status, error }: RunDetail): string | undefined {
  if (frozen !== null && frozen !== runOf(before).frozen) return `The run is now frozen: ${frozen}`;
  if (status !== "failed" || before.status === "failed") return undefined;
  return error ? `The run has failed: ${error.message}` : "The run has failed.";
}

export async function resultOf(registry: RunRegistry, { id }: StoredRun, ending: Ending): Promise<ActionResult> {
  return { ...ending, run: await detailOf(registry, await findRun(registry.ledger, id)) };
}
