import { PawlError } from "../../common/errors.js";
import type { StoredRun } from "../../ledger/index.js";
import { doubtClosure } from "../inbox/closures.js";
import { explainRefusal, whileOpen } from "../inbox/races.js";
import { doubtsOf } from "../inbox/waiting.js";
import type { RunRegistry } from "../run-registry.js";
import type { ActionResult, ResolveRequest } from "../types.js";
import { type Input, operate, successOf } from "./operate.js";

export async function resolve(
  registry: RunRegistry,
  reference: string,
  { checkResult, ...input }: Input<"resolve"> & Pick<ResolveRequest, "checkResult">,
): Promise<ActionResult> {
  const stored = await registry.current(reference);
  const doubts = await doubtsOf(registry, stored);
  if (input.write === undefined && doubts.length > 1) {
    throw new PawlError("invalid_input", `${doubts.length} writes of this run are in doubt.`, {
      hint: `Pick one with --write: ${doubts.map(({ id }) => id).join(", ")}. \`pawl show\` has their arguments.`,
    });
  }
  const { reads = [] } = doubts.find(({ id }) => id === (input.write ?? id)) ?? {};
  const work = async () => {
    if (checkResult && input.done && reads.length && !(await isUsable(registry, stored, input))) {
      throw new PawlError("invalid_input", "Nothing was settled, because the workflow can't go on with this result.", {
        hint: `It reads ${reads.join(", ")}. Give all that the tool answered.`,
      });
    }
    await operate(registry, stored, input);
  };
  const attempt = "answer";
  await (input.write === undefined
    ? work().catch((error) => explainRefusal(error, attempt, () => doubtClosure(registry, stored)))
    : whileOpen(registry, { stored, item: { kind: "doubt", run: stored.id, id: input.write }, attempt }, work));
  return successOf(registry, stored, `Settled as ${input.done ? "done" : "not done"}.`);
}

/** Asks the gate whether the result would count as a success and leave the run unfrozen. Nothing is recorded. */
async function isUsable(registry: RunRegistry, stored: StoredRun, input: Input<"resolve">): Promise<boolean> {
  const { events } = await registry.dryRun(stored, input);
  return !events.some(({ type, data }) => type === "frozen" || (type === "resolved" && data.outcome !== "success"));
}
