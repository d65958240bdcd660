import type { Json } from "../../common/json.js";
import { pastEventOf, type RunHost } from "../../runs/index.js";
import { eventsOf } from "../events.js";
import type { Item } from "../inbox/items.js";
import { refuseIfClosed } from "../inbox/races.js";
import type { RunRegistry } from "../run-registry.js";
import type { Sender } from "../sender.js";
import type { ActionResult } from "../types.js";
import { resultOf, successOf } from "./operate.js";

/** With an `item`, the call is made only while that handoff lasts. */
export async function act(
  registry: RunRegistry,
  reference: string,
  { item, ...call }: { tool: string; arguments: Json; item?: Item } & Sender,
  signal: AbortSignal,
): Promise<ActionResult> {
  const stored = await registry.current(reference);
  const { calls } = await registry.workflow(stored.workflowDigest);
  const looksUp = [...calls.values()].some(
    ({ name, byOperator, lookUps }) => byOperator && name === call.tool && lookUps.length,
  );
  const work = (host: RunHost) => host.call({ ...call, asOperator: true }, { answerWithinMs: Infinity, signal });
  const race = item && { stored, item, attempt: "call" };
  if (race) await refuseIfClosed(registry, race);
  const { reply, before } = await (looksUp ? registry.withToolsOf(stored, work) : registry.withHost(stored, work));
  if (race && reply.outcome === "refused") await refuseIfClosed(registry, race);

  const { outcome, code, approval } = reply;
  if (outcome === "success") return successOf(registry, stored, "Done.");
  if (approval) {
    const hint = `Give it with: pawl approve ${approval}`;
    return resultOf(registry, stored, { outcome, code, message: "It waits for an approval.", hint });
  }
  // The reply may quote a variable, and the ledger has the same words masked.
  let message = "The call was not made.";
  for await (const past of eventsOf(registry.ledger, stored.id, { after: before.step, types: ["call"] })) {
    const event = pastEventOf(past);
    if (event.type === "call" && event.actor === call.actor && event.data.code === code)
      message = [event.data.message, event.data.cause && `(${event.data.cause})`].filter(Boolean).join(" ");
  }
  return resultOf(registry, stored, { outcome, code, message });
}
