import type { JsonObject } from "../../common/json.js";
import type { Call, Workflow } from "../../workflow/index.js";
import type { Run } from "../model/run.js";
import { slotsFit } from "../model/slots.js";
import { lineageOf } from "../model/states.js";
import { typeMisfits } from "../policy/variables.js";

// Whether a stored run, or a step in its history, still fits a workflow that has been edited since.

export function fits(workflow: Workflow, run: Run): boolean {
  return runMisfits(workflow, run).length === 0;
}

export function runMisfits(workflow: Workflow, run: Run): string[] {
  const names = run.active.map(({ state }) => state);
  const outer = names
    .flatMap((name) => workflow.states.get(name)?.parent?.name ?? [])
    .filter((name) => !names.includes(name));
  const calls = [...run.active.flatMap(({ stepsLeft }) => stepsLeft), ...run.jobs.flatMap(({ call }) => call ?? [])];
  const targets = run.active.flatMap(({ deadlines }) => deadlines.map(({ target }) => target));
  const uncounted = Object.entries(run.sent).flatMap(
    ([id, count]) => (count > 0 && successorsOf(workflow, id).find(({ maxCalls }) => maxCalls !== undefined)) || [],
  );
  return [
    ...misfits(workflow, names, run.vars),
    ...outer.map((name) => `The run's states are now inside ${name}.`),
    ...calls.filter((id) => !workflow.calls.has(id)).map((id) => `The unfinished call ${id} no longer exists.`),
    ...uncounted.map(({ name, state }) => `The ${name} steps of ${state} have changed since max_calls counted one.`),
    ...run.active
      .filter((visit) => !slotsFit(workflow, run, visit))
      .map(({ state }) => `The unfinished minion of ${state} has changed.`),
    ...targets
      .filter((name) => !workflow.states.has(name))
      .map((name) => `A timer leads to ${name}, which no longer exists.`),
  ];
}

/** Why these states, with those around them, and these variables are not a place that a run can be in. */
export function misfits(workflow: Workflow, names: readonly string[], vars: JsonObject): string[] {
  const states = names.flatMap((name) => workflow.states.get(name) ?? []);
  const active = new Set(states.flatMap(lineageOf));
  const unresolved = [...active].filter(({ children, parallel }) => {
    const inside = children.filter((child) => active.has(child)).length;
    return inside !== (parallel ? children.length : Math.min(children.length, 1));
  });
  const missing = names.filter((name) => !workflow.states.has(name));
  return [
    ...missing.map((name) => `The state ${name} no longer exists.`),
    ...(missing.length ? [] : unresolved.map(({ name }) => `The states inside ${name} have changed.`)),
    ...typeMisfits(workflow, vars),
  ];
}

/** A step's id changes when its state gains or loses a step of the same tool. Any of these may be the step. */
export function successorsOf({ calls }: Workflow, id: string): Call[] {
  if (calls.has(id) || !id.includes("#")) return [];
  const stem = id.slice(0, id.lastIndexOf("#") + 1);
  return [...calls.values()].filter((call) => call.id.startsWith(stem));
}
