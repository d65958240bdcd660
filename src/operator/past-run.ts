import type { StoredRun } from "../ledger/index.js";
import { pastEventOf, runOf } from "../runs/index.js";
import { lineageOf, type Run, type Visit } from "../states/index.js";
import type { Workflow } from "../workflow/index.js";
import { eventsOf } from "./events.js";
import type { RunRegistry } from "./run-registry.js";

/** As much of a run just after one step as its offer and its status depend on, verbatim and masked. */
export async function pastRun(
  registry: RunRegistry,
  stored: StoredRun,
  step: number,
): Promise<{ run: Run; masked: Run }> {
  const { tally, masked: then, verbatim } = await registry.milestones.at(stored.id, step);
  const workflow = await registry.workflow(tally.digest);
  const active = await visitsAt(registry, stored, workflow, { step, state: then.state });
  const masked: Run = { ...runOf(stored), ...tally.facts(workflow), active, vars: then.vars, owner: then.owner };
  return { masked, run: { ...masked, goal: verbatim.goal, vars: verbatim.vars, owner: verbatim.owner } };
}

/** A skipped step leaves no event, so the steps that were left are those that the same visit went on to take. */
async function visitsAt(
  registry: RunRegistry,
  stored: StoredRun,
  workflow: Workflow,
  at: { step: number; state: string[] },
) {
  const lineages = (names: string[]) => names.flatMap((name) => workflow.states.get(name) ?? []).flatMap(lineageOf);
  const active = new Set(lineages(at.state));
  const left = new Map([...active].map((state) => [state.name, [] as string[]]));
  const undecided = new Set([...active].filter(({ steps }) => steps.length));

  const later = eventsOf(registry.ledger, stored.id, { after: at.step, types: ["transition", "call"] });
  for await (const past of undecided.size ? later : []) {
    const event = pastEventOf(past);
    for (const state of undecided) {
      const step = event.type === "call" && state.steps.find(({ id }) => id === event.data.call);
      if (step) left.get(state.name)?.push(step.id);
      const hasLeft =
        event.type === "transition" &&
        (event.data.entered.includes(state.name) || !lineages(event.data.state).includes(state));
      if (step || hasLeft) undecided.delete(state);
    }
    if (!undecided.size) break;
  }
  for (const { state, stepsLeft } of runOf(stored).active) {
    if ([...undecided].some(({ name }) => name === state)) left.set(state, stepsLeft);
  }
  return [...workflow.states.keys()].flatMap((state, serial): Visit[] => {
    const stepsLeft = left.get(state);
    return stepsLeft ? [{ state, serial, stepsLeft, enteredAt: 0, deadlines: [] }] : [];
  });
}
