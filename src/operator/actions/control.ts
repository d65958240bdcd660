import { runOf } from "../../runs/index.js";
import { editedWorkflowFor } from "../edited-file.js";
import { latestControl } from "../inbox/closures.js";
import type { Item } from "../inbox/items.js";
import { explainRefusal, whileOpen } from "../inbox/races.js";
import type { RunRegistry } from "../run-registry.js";
import type { ActionResult } from "../types.js";
import { type Input, operate, resultOf, successOf } from "./operate.js";

const CONTROLS = {
  freeze: { message: "Frozen.", attempt: "freeze" },
  cancel: { message: "Cancelled.", attempt: "cancellation" },
  unmark: { message: "Unmarked.", attempt: "request" },
};

export async function control(registry: RunRegistry, reference: string, input: Input<keyof typeof CONTROLS>) {
  const { message, attempt } = CONTROLS[input.type];
  const stored = await registry.current(reference);
  const findCancellation = async () => {
    const latest = await latestControl(registry, stored);
    return latest?.outcome === "cancelled" ? latest : undefined;
  };
  await operate(registry, stored, input).catch((error) => explainRefusal(error, attempt, findCancellation));
  return resultOf(registry, stored, { outcome: "success", message });
}

/** With an `item`, it applies only to that freeze or handoff. */
export async function resume(
  registry: RunRegistry,
  reference: string,
  { item, ...request }: Input<"resume"> & { item?: Item },
): Promise<ActionResult> {
  const stored = await registry.current(reference);
  const { transitions, frozen } = runOf(stored);
  const input = { ...request, expected: item && { transitions, frozen: frozen !== undefined } };
  const edited = input.to === undefined ? undefined : await editedWorkflowFor(registry, stored, input.to);
  const work = () =>
    edited ? registry.withHostUnder(edited, stored, (host) => host.operate(input)) : operate(registry, stored, input);
  const attempt = "request";
  if (item) await whileOpen(registry, { stored, item, attempt }, work);
  else if (input.to !== undefined) await work();
  else await work().catch((error) => explainRefusal(error, attempt, () => latestControl(registry, stored)));
  return successOf(registry, stored, edited ? "Resumed, under the edited workflow." : "Resumed.");
}
