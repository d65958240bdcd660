import { PawlError } from "../common/errors.js";
import type { StoredRun } from "../ledger/index.js";
import { runOf } from "../runs/index.js";
import { explainOffer, leavesOf, statusOf } from "../states/index.js";
import { ROOT, type State, type Workflow } from "../workflow/index.js";
import { isoTime } from "./events.js";
import { maskedSnapshot } from "./masked-snapshot.js";
import { pastRun } from "./past-run.js";
import { orUndefined, type RunRegistry } from "./run-registry.js";
import type { RunAtStep } from "./types.js";

export async function runAtStep(registry: RunRegistry, stored: StoredRun, step: number): Promise<RunAtStep> {
  const [event] = step >= 1 ? await registry.ledger.eventsAfter(stored.id, step - 1, { limit: 1 }) : [];
  if (!event) {
    throw new PawlError("invalid_input", `The run has no step ${step}.`, {
      hint: `Its steps are 1 to ${stored.step}.`,
    });
  }
  const present = step === stored.step ? await orUndefined(registry.ledger.loadRun(stored.id)) : undefined;
  const { run, masked } =
    present?.revision === stored.revision
      ? { run: runOf(present), masked: runOf(stored) }
      : await pastRun(registry, stored, step);

  const workflow = await registry.workflow(run.digest);
  const { maskText } = registry.redactor(workflow);
  const tools = explainOffer(maskedSnapshot(withGlobsAsNames(workflow), run, masked, event.time));
  return {
    step,
    time: isoTime(event.time),
    state: leavesOf(workflow, run),
    active: run.active.map(({ state }) => state).filter((name) => name !== ROOT),
    status: statusOf(workflow, run),
    vars: masked.vars,
    // A reason quotes its guard, and the workflow is the one thing here that was read verbatim.
    tools: tools.map(({ name, state, hidden }) => ({ name, state, hidden: hidden ? maskText(hidden) : null })),
  };
}

/** With no upstream to list, each glob stands in for its tools, and the gate judges it like any of them. */
function withGlobsAsNames(workflow: Workflow): Workflow {
  const literal = (state: State): State => ({
    ...state,
    allow: state.allow.map((allow) =>
      allow.isGlob ? { ...allow, isGlob: false, pattern: `${allow.server}.${allow.pattern}` } : allow,
    ),
  });
  return { ...workflow, states: new Map([...workflow.states].map(([name, state]) => [name, literal(state)])) };
}
