import { PawlError } from "../../common/errors.js";
import { doubtClosure } from "../inbox/closures.js";
import { explainRefusal, whileOpen } from "../inbox/races.js";
import type { RunRegistry } from "../run-registry.js";
import { doubtsOf } from "../run-views.js";
import type { ActionResult } from "../types.js";
import { type Input, operate, successOf } from "./operate.js";

export async function resolve(
  registry: RunRegistry,
  reference: string,
  input: Input<"resolve">,
): Promise<ActionResult> {
  const stored = await registry.current(reference);
  const doubts = (await doubtsOf(registry, stored)).map(({ id }) => id);
  if (input.write === undefined && doubts.length > 1) {
    throw new PawlError("invalid_input", `${doubts.length} writes of this run are in doubt.`, {
      hint: `Pick one with --write: ${doubts.join(", ")}. \`pawl show\` has their arguments.`,
    });
  }
  const work = () => operate(registry, stored, input);
  const attempt = "answer";
  await (input.write === undefined
    ? work().catch((error) => explainRefusal(error, attempt, () => doubtClosure(registry, stored)))
    : whileOpen(registry, { stored, item: { kind: "doubt", run: stored.id, id: input.write }, attempt }, work));
  return successOf(registry, stored, `Settled as ${input.done ? "done" : "not done"}.`);
}
