import { type RunHost, runOf } from "../../runs/index.js";
import { textOf } from "../../states/index.js";
import type { RunRegistry } from "../run-registry.js";
import type { Sender } from "../sender.js";
import type { ActionResult, RollbackRequest } from "../types.js";
import { resultOf } from "./operate.js";

export async function rollBack(
  registry: RunRegistry,
  reference: string,
  request: Required<RollbackRequest> & Sender,
  signal: AbortSignal,
): Promise<ActionResult> {
  const stored = await registry.current(reference);
  const work = (host: RunHost) => host.rollBack({ ...request, askedAt: stored.step }, { signal });
  const { reply } = await (request.writes === "undo"
    ? registry.withToolsOf(stored, work)
    : registry.withHost(stored, work));
  const { outcome, code } = reply;
  const result = await resultOf(registry, stored, { outcome, code, message: textOf(reply.result) });
  if (outcome === "success" || code === "cancelled") return result;
  const { doubts, frozen } = result.run;
  // The reply about a doubt quotes the upstream, unmasked.
  if (doubts.length || code === "in_doubt") {
    return {
      ...result,
      message: "An undo was sent, but its outcome is not known.",
      hint: "Settle it with `pawl resolve`.",
    };
  }
  if (frozen === null) return result;
  const revived = runOf(stored).ended ? " The run had ended, and is revived, frozen." : "";
  return { ...result, message: frozen + revived };
}
