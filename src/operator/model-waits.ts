import { isRunning, minionOf, type Run, slotsWhere } from "../states/index.js";
import type { Workflow } from "../workflow/index.js";
import { isoTime } from "./events.js";
import type { ModelWait } from "./types.js";

export function modelWaitsOf(workflow: Workflow, run: Run): ModelWait[] {
  return slotsWhere(workflow, run, isRunning).flatMap(({ state, slot: { minion = "", waiting } }) => {
    if (!waiting) return [];
    const { since, failedTries, message = null } = waiting;
    const { model = "" } = minionOf(run, state) ?? {};
    return { minion, state: state.name, model, since: isoTime(since), failedTries, message };
  });
}
