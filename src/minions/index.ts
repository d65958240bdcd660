import type { Clock } from "../common/clock.js";
import type { MinionRunner } from "../runs/index.js";
import type { Workflow } from "../workflow/index.js";

export { type Goal, startGoal, workGoal } from "./goal.js";

/** Runs minions on the workflow's models. The model library is large, so it loads only when the first one starts. */
export function minionRunner({ models }: Workflow, clock: Clock): MinionRunner {
  return async (minion) => {
    const { runMinion } = await import("./loop.js");
    await runMinion(minion, { models, clock });
  };
}
