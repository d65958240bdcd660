import type { MinionHandle } from "../../../src/runs/index.js";
import type { Process } from "./process.js";

/** A model that ships its item until it is told of success, and then submits. It ignores what earlier minions did. */
export async function minion(process: Process, handle: MinionHandle) {
  const { world } = process;
  let hasShipped = false;
  while (await handle.nextTurn()) {
    const durationMs = world.random.between(1, 400);
    await new Promise<void>((resolve) => process.after(durationMs, resolve));
    if (world.strikes("model_error", process.name)) return handle.giveUp("The model is away.", { isLasting: false });

    const call = hasShipped ? { tool: "submit", arguments: { shipped: true } } : { tool: "ship", arguments: {} };
    await handle.report({ text: "", calls: [call], inputTokens: 1, outputTokens: 1, durationMs });
    const { outcome } = await handle.call(call.tool, call.arguments);
    hasShipped ||= outcome === "success";
  }
}
