import { PawlError } from "../common/errors.js";
import type { Ledger, StoredEvent, StoredRun } from "../ledger/index.js";
import { pastEventOf, runOf } from "../runs/index.js";
import { endOfStep, explainOffer, leavesOf, type Run, statusOf } from "../states/index.js";
import {
  type Catalog,
  type Difference,
  ROOT,
  type State,
  splitUse,
  takesIn,
  type Workflow,
} from "../workflow/index.js";
import { describeDifference } from "../workflow/lock/index.js";
import { EVENTS_PER_PAGE, isoTime } from "./events.js";
import { maskedSnapshot } from "./masked-snapshot.js";
import { pastRun } from "./past-run.js";
import { orUndefined, type RunRegistry } from "./run-registry.js";
import type { RunAtStep } from "./types.js";

export async function runAtStep(registry: RunRegistry, stored: StoredRun, step: number): Promise<RunAtStep> {
  const { time } = await requireStep(registry.ledger, stored, step);
  const present = step === stored.step ? await orUndefined(registry.ledger.loadRun(stored.id)) : undefined;
  const { run, masked } =
    present?.revision === stored.revision
      ? { run: runOf(present), masked: runOf(stored) }
      : await pastRun(registry, stored, step);
  return viewOf(registry, await registry.workflow(run.digest), { run, masked, step, time });
}

/** The run as a rollback to this step would leave it: a write goes together with the `set` and `goto` that follow it. */
export async function runAtCheckpoint(registry: RunRegistry, stored: StoredRun, step: number): Promise<RunAtStep> {
  const { ledger, milestones } = registry;
  await requireStep(ledger, stored, step);
  const { lastWrite } = await milestones.at(stored.id, step);
  if (!lastWrite) return runAtStep(registry, stored, step);
  const changes = await ledger.eventsAfter(stored.id, step, {
    types: ["vars_set", "transition"],
    limit: EVENTS_PER_PAGE,
  });
  return runAtStep(registry, stored, endOfStep([lastWrite, ...changes.map(pastEventOf)], step));
}

export async function requireStep(ledger: Ledger, stored: StoredRun, step: number): Promise<StoredEvent> {
  const [event] = step >= 1 ? await ledger.eventsAfter(stored.id, step - 1, { limit: 1 }) : [];
  if (event) return event;
  throw new PawlError("invalid_input", `The run has no step ${step}.`, { hint: `Its steps are 1 to ${stored.step}.` });
}

interface Moment {
  readonly run: Run;
  readonly masked: Run;
  readonly step: number;
  readonly time: number;
  /** What the servers offer, where that is known. */
  readonly catalog?: Catalog;
}

export function viewOf(registry: RunRegistry, workflow: Workflow, moment: Moment): RunAtStep {
  const { run, masked, step, time, catalog } = moment;
  const { maskText } = registry.redactor(workflow);
  const snapshot = maskedSnapshot(catalog ? workflow : withGlobsAsNames(workflow), run, masked, time, catalog);
  const named = explainOffer(snapshot).map(({ name, state, hidden, tool: { call, unavailable, isNative } }) => ({
    name,
    state,
    ...(isNative && { native: true as const }),
    hidden: hidden ?? (catalog && unavailable && (whyWithheld(catalog, call.use ?? "") ?? unavailable)),
  }));
  const withheld = catalog ? withheldFromGlobs(workflow, run, catalog) : [];
  const tools = [...named, ...withheld.filter(({ name }) => !named.some((tool) => tool.name === name))];
  return {
    step,
    time: isoTime(time),
    digest: workflow.digest,
    state: leavesOf(workflow, run),
    active: run.active.map(({ state }) => state).filter((name) => name !== ROOT),
    status: statusOf(workflow, run),
    vars: masked.vars,
    // A reason quotes a guard or a server, and those are the only things here that were read verbatim.
    tools: tools.map((tool) => ({ ...tool, hidden: tool.hidden ? maskText(tool.hidden) : null })),
  };
}

function withheldTools(catalog: Catalog, server: string): Difference[] {
  return catalog.get(server)?.withheld?.filter(({ kind }) => kind === "tools") ?? [];
}

function whyWithheld(catalog: Catalog, use: string): string | undefined {
  const { server, tool } = splitUse(use);
  const difference = withheldTools(catalog, server).find(({ name }) => name === tool);
  return difference && `the lock withholds it: ${describeDifference(difference)}`;
}

/** A tool that the lock withholds is in no listing, so the gate knows of it only where the file names it. */
function withheldFromGlobs(workflow: Workflow, { active }: Run, catalog: Catalog) {
  const tools = active.flatMap(({ state }) =>
    (workflow.states.get(state)?.allow ?? []).flatMap((allow) =>
      withheldTools(catalog, allow.server)
        .filter(({ name }) => takesIn(workflow, allow, name))
        .map(({ name }) => ({ name, state, hidden: whyWithheld(catalog, `${allow.server}.${name}`) })),
    ),
  );
  return [...new Map(tools.map((tool) => [tool.name, tool])).values()];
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
