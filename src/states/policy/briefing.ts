import type { JsonObject } from "../../common/json.js";
import { EvaluationError, type State, splitUse, stopOf, type Workflow } from "../../workflow/index.js";
import type { Gate, Snapshot } from "../model/gate.js";
import type { Approval, Run } from "../model/run.js";
import { attempt, evaluateText, runScope } from "../model/scope.js";
import { leavesOf, stepsAreDone } from "../model/states.js";
import { type Status, statusOf } from "../model/status.js";
import { clientToolsOnOffer, type OfferedTool, offer } from "./offer.js";
import type { Tool } from "./tools.js";

/** All that a model may know of its run: no variable, guard, bound value, hidden tool or edge. */
export interface Briefing {
  readonly state: string[];
  readonly status: Status;
  readonly instructions: string[];
  /** What holds the run up, which steps a person did not let through, and how its last write ended. */
  readonly notes: string[];
  readonly tools: OfferedTool[];
  /** The offered names of the tools that the client performs. */
  readonly clientTools: string[];
}

const STATUS_NOTES: Partial<Record<Status, string>> = {
  frozen: "The run is frozen. Nothing can be done until an operator resumes it.",
  in_doubt: "A write was sent and its outcome is not known. Do not repeat it: an operator will settle it.",
  succeeded: "The run is over: it succeeded.",
  failed: "The run is over: it failed.",
  cancelled: "The run is over: it was cancelled.",
};

export function brief(snapshot: Snapshot): Briefing {
  const { run, gate } = snapshot;
  const status = statusOf(gate.workflow, run);
  const pending = run.approvals
    .filter((approval) => approval.status === "pending")
    .map((approval) => pendingText(approval, isModelsTool(gate.workflow, approval)));
  const faults = run.ended ? [] : [...gate.catalog.values()].map(({ fault }) => fault);
  const clientTools = clientToolsOnOffer(snapshot);
  const handoff = status === "waiting" && !pending.length ? "The run is waiting for a person." : undefined;
  return {
    state: leavesOf(gate.workflow, run),
    status,
    instructions: [...instructions(snapshot), ...(run.ended ? [] : serverInstructions(gate, gate.catalog.keys()))],
    notes: [
      STATUS_NOTES[status],
      handoff,
      ...refusedStepNotes(run),
      ...pending,
      lastWriteText(run),
      ...faults,
      clientToolsNote(gate.workflow, clientTools),
    ].filter((note) => note !== undefined),
    tools: offer(snapshot),
    clientTools: clientTools.map(({ call }) => call.name),
  };
}

function clientToolsNote(workflow: Workflow, tools: readonly Tool[]): string | undefined {
  const stop = stopOf(workflow);
  if (!stop) return undefined;
  const kinds = new Set(tools.flatMap(({ call: { use } }) => (use && use !== stop ? splitUse(use).tool : [])));
  return kinds.size
    ? `Of your own tools, only these kinds are open now: ${[...kinds].join(", ")}.`
    : "None of your own tools is open now.";
}

/** Whether the approval is for a tool that the model knows. Steps and others' tools must not be named to it. */
function isModelsTool({ calls }: Workflow, { call, minion }: Approval): boolean {
  const asked = calls.get(call);
  return asked?.kind === "tool" && !asked.byOperator && minion === undefined;
}

function lastWriteText({ lastWrite }: Run): string | undefined {
  if (!lastWrite) return undefined;
  const { tool, outcome, code } = lastWrite;
  if (outcome === "running") return `Last write: ${tool}, which is still running.`;
  return `Last write: ${tool}, which ended in ${outcome}${code ? ` (${code})` : ""}.`;
}

/** What a model is told of a pending approval. It names no command, since a model that has a shell could run it. */
export function pendingText({ tool, minion }: Approval, mayName = minion === undefined): string {
  return `${mayName ? tool : "The run"} is waiting for a person's approval. A person must decide this, and you can't.`;
}

/** What the briefing says of refused steps. It names no step, since a model may not know of the tools behind them. */
export function refusedStepNotes({ refusedSteps = [] }: Run): string[] {
  return refusedSteps.map(({ isExpired, reason }) =>
    isExpired
      ? "A step of the workflow was not taken, because its approval expired."
      : `A step of the workflow was not taken, because a person denied it${reason ? `: ${reason}` : "."}`,
  );
}

/** What the active states tell the model, outer ones first. */
function instructions(snapshot: Snapshot): string[] {
  return statesWithInstructions(snapshot).flatMap((state) => {
    const texts = attempt(() => textsOf(snapshot, state));
    return texts instanceof EvaluationError ? [] : texts;
  });
}

/** What the servers with `instructions: true` say of themselves, each under its name. */
export function serverInstructions({ workflow, catalog }: Gate, servers: Iterable<string>): string[] {
  return [...servers]
    .filter((server) => workflow.servers[server]?.relays?.includes("instructions"))
    .flatMap((server) =>
      [...(catalog.get(server)?.instructions?.values() ?? [])].map(({ text }) => `Server "${server}" says:\n${text}`),
    );
}

/** The active states that instruct the client. Instructions may read what steps fetch, so they wait for the steps. */
export function statesWithInstructions({ gate, run }: Snapshot): State[] {
  return run.active
    .map(({ state }) => gate.workflow.states.get(state))
    .filter((state) => state !== undefined)
    .filter((state) => state.instructions.length > 0 && !state.minion && stepsAreDone(run, state));
}

export function textsOf(snapshot: Snapshot, state: State, names?: JsonObject): string[] {
  const scope = runScope(snapshot, names);
  return state.instructions
    .filter(({ when }) => !when || snapshot.gate.evaluator.holds(when, scope))
    .map(({ text }) => evaluateText(snapshot, text, scope));
}
