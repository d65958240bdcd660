import type { JsonObject } from "../../common/json.js";
import { EvaluationError, type State } from "../../workflow/index.js";
import { isUsedUp } from "../calls/max-calls.js";
import type { Moment } from "../draft.js";
import { statesSeenFrom } from "../minions/briefing.js";
import { livePostOf, namesOf, type Post } from "../minions/slots.js";
import type { Job, Run } from "../run.js";
import { attempt, callScope, evaluateText, evaluateWhen } from "../scope.js";
import { innermostFirst, isInDoubt, stepsAreDone, visitOf } from "../status.js";
import { type Tool, toolsOf, unlistedTool } from "./tools.js";

type Audience = "model" | "operator" | { readonly minion: string };

/** An audience, with a minion's slot found. */
type Viewer = "model" | "operator" | Post;

/** A tool as its audience sees it. */
export interface OfferedTool {
  readonly name: string;
  readonly title?: string;
  readonly description: string;
  readonly inputSchema: JsonObject;
  readonly outputSchema?: JsonObject;
  readonly annotations?: JsonObject;
}

/** Why a tool that an active state has is not on offer. For operators and the ledger, never for the model. */
export interface Hidden {
  readonly hidden: string;
}

export function audienceOf({ minion, asOperator }: Pick<Job, "minion" | "asOperator">): Audience {
  if (minion !== undefined) return { minion };
  return asOperator ? "operator" : "model";
}

export function offer(moment: Moment, audience: Audience = "model"): OfferedTool[] {
  const viewer = viewerOf(moment, audience);
  return viewer ? toolsOnOffer(moment, viewer).map((tool) => describe(moment, tool, namesFor(viewer))) : [];
}

export function toolsOnOffer(moment: Moment, viewer: Viewer): Tool[] {
  return candidates(moment, viewer).flatMap(({ state, tool }) =>
    tool.unavailable || whyHidden(moment, state, tool, viewer) ? [] : [tool],
  );
}

/** Every tool of the active states, with the reason for each one that the model is not offered. */
export function explainOffer(moment: Moment): { name: string; state: string; hidden?: string }[] {
  return candidates(moment, "operator").map(({ state, tool }) => ({
    name: tool.call.name,
    state: state.name,
    hidden: whyHidden(moment, state, tool, "model"),
  }));
}

/** The tool that goes by this name now. It answers as `offer` does, without the cost of the other tools. */
export function findTool(moment: Moment, name: string, audience: Audience): Tool | Hidden {
  const viewer = viewerOf(moment, audience);
  if (!viewer) return { hidden: "the minion has ended" };
  const states = statesSeenBy(moment, viewer);
  for (const state of states) {
    const tool = toolsOf(moment.gate, state).get(name);
    if (tool) return unlessHidden(moment, state, tool, viewer);
  }
  for (const state of states) {
    const tool = unlistedTool(moment.gate, state, name);
    if (tool) return unlessHidden(moment, state, tool, viewer);
  }
  return { hidden: "no active state has a tool of this name" };
}

function unlessHidden(moment: Moment, state: State, tool: Tool, viewer: Viewer): Tool | Hidden {
  const hidden = whyHidden(moment, state, tool, viewer);
  return hidden ? { hidden } : tool;
}

function viewerOf({ gate, run }: Moment, audience: Audience): Viewer | undefined {
  return typeof audience === "string" ? audience : livePostOf(gate.workflow, run, audience.minion);
}

function namesFor(viewer: Viewer): JsonObject | undefined {
  return typeof viewer === "string" ? undefined : namesOf(viewer.slot);
}

/** Innermost first. To the client a minion's state has no tools, so none of them can shadow another. */
function statesSeenBy({ gate, run }: Moment, viewer: Viewer): State[] {
  if (typeof viewer !== "string") return statesSeenFrom(viewer.state);
  return innermostFirst(gate.workflow, run)
    .map(({ state }) => state)
    .filter(({ minion }) => !minion || viewer !== "model");
}

/** The inner state wins a name, even while its tool is hidden. */
function candidates(moment: Moment, viewer: Viewer): { state: State; tool: Tool }[] {
  const byName = new Map<string, { state: State; tool: Tool }>();
  for (const state of statesSeenBy(moment, viewer)) {
    for (const [name, tool] of toolsOf(moment.gate, state)) if (!byName.has(name)) byName.set(name, { state, tool });
  }
  return [...byName.values()];
}

function whyHidden(moment: Moment, state: State, tool: Tool, viewer: Viewer): string | undefined {
  const { run } = moment;
  const { call } = tool;
  if (run.ended) return "the run is over";
  if (run.frozen !== undefined) return "the run is frozen";
  if (!tool.isPlainRead && isInDoubt(run)) return "a write is in doubt";
  if (viewer === "operator" ? !call.byOperator : call.byOperator) return "it is for another audience";
  if (viewer === "model" && state.minion) return "it is for the state's minion";
  if (!isOpenForCalls(run, state, viewer)) return "the state is not ready for calls";
  if (isUsedUp(moment, call, typeof viewer === "string" ? undefined : viewer)) return "max_calls is used up";

  const holds = evaluateWhen(moment, call, namesFor(viewer));
  if (holds instanceof EvaluationError) return `when could not be evaluated: ${holds.message}`;
  return holds ? undefined : `when is false: ${call.when?.source}`;
}

/**
 * A state's tools are on offer through an innermost state, at or inside it, that has done its steps. The
 * client also waits for that state's minion.
 */
function isOpenForCalls(run: Run, state: State, viewer: Viewer): boolean {
  const visit = visitOf(run, state.name);
  if (visit?.fault || (viewer === "model" && state.minion && !visit?.submitted)) return false;
  if (!state.children.length) return stepsAreDone(run, state);
  return state.children.some((child) => visitOf(run, child.name) && isOpenForCalls(run, child, viewer));
}

export function describe(moment: Moment, tool: Tool, names?: JsonObject): OfferedTool {
  const { call, upstream } = tool;
  const { description } = call;
  const own = description && attempt(() => evaluateText(moment, description, callScope(moment, call, names)));
  const fallback = call.kind === "submit" ? "Hand in the result of this state." : (upstream?.description ?? "");
  return {
    name: call.name,
    title: call.name === upstream?.name ? upstream.title : undefined,
    description: typeof own === "string" ? own : fallback,
    inputSchema: tool.arguments.schema,
    // Any other result may carry a briefing, and then has no structured content to fit a schema.
    outputSchema: tool.isPlainRead && !call.show ? upstream?.outputSchema : undefined,
    annotations: upstream ? { ...upstream.annotations, readOnlyHint: !tool.writes } : undefined,
  };
}
