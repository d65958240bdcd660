import type { JsonObject } from "../../common/json.js";
import { type Call, type State, stopOf } from "../../workflow/index.js";
import type { Gate, Snapshot } from "../model/gate.js";
import { type Job, type RuleRef, ruleOf } from "../model/job.js";
import { countOf, type Run } from "../model/run.js";
import { attempt, callScope, evaluateText, evaluateWhen } from "../model/scope.js";
import { isItem, itemNames, liveSlotOf, type SlotRef } from "../model/slots.js";
import { innermostFirst, lineageOf, stepsAreDone, visitOf } from "../model/states.js";
import { isInDoubt } from "../model/status.js";
import { type Tool, toolsOf, unlistedTool } from "./tools.js";

/** `hook` is the model too, asking for the tools that its client performs. */
type Audience = "model" | "hook" | "operator" | { readonly minion: string };

/** An audience, with a minion's slot found. */
type Viewer = "model" | "operator" | SlotRef;

/** A tool as its audience sees it. */
export interface OfferedTool {
  readonly name: string;
  readonly title?: string;
  readonly description: string;
  readonly inputSchema: JsonObject;
  readonly outputSchema?: JsonObject;
  readonly annotations?: JsonObject;
  /** Further fields of the upstream's definition, for the client's list. */
  readonly extras?: JsonObject;
}

/** Why a tool is not on offer. For operators and the ledger, never for the model. */
export interface Hidden {
  readonly rule: RuleRef;
  readonly reason: string;
}

/** For a tool that is hidden by where the run is, and not by its own `when` or `max_calls`. */
export function absent(reason: string): Hidden {
  return { rule: { name: "offer" }, reason };
}

export function audienceOf({ minion, asOperator, native }: Pick<Job, "minion" | "asOperator" | "native">): Audience {
  if (minion !== undefined) return { minion };
  if (native) return "hook";
  return asOperator ? "operator" : "model";
}

export function offer(snapshot: Snapshot, audience: Audience = "model"): OfferedTool[] {
  const viewer = viewerOf(snapshot, audience);
  return viewer ? toolsOnOffer(snapshot, viewer).map((tool) => describeTool(snapshot, tool, namesFor(viewer))) : [];
}

export function toolsOnOffer(snapshot: Snapshot, viewer: Viewer): Tool[] {
  return candidates(snapshot, viewer).flatMap(({ state, tool }) =>
    tool.isNative || tool.unavailable || whyHidden(snapshot, state, tool, viewer) ? [] : [tool],
  );
}

/** The client's own tools that the model may use now. No list of Pawl's has them. */
export function clientToolsOnOffer(snapshot: Snapshot): Tool[] {
  if (!stopOf(snapshot.gate.workflow)) return [];
  return candidates(snapshot, "model").flatMap(({ state, tool }) =>
    tool.isNative && !whyHidden(snapshot, state, tool, "model") ? [tool] : [],
  );
}

/** Every tool of the active states. For each that `decide` would refuse a model as not offered, it gives the reason. */
export function explainOffer(snapshot: Snapshot): { name: string; state: string; hidden?: string; tool: Tool }[] {
  return candidates(snapshot, "operator").map(({ state, tool }) => ({
    name: tool.call.name,
    state: state.name,
    hidden: whyHidden(snapshot, state, tool, "model")?.reason,
    tool,
  }));
}

/** The tool that goes by this name now. It agrees with `offer`, and costs nothing for the other tools. */
export function findTool(snapshot: Snapshot, name: string, audience: Audience): Tool | Hidden {
  const viewer = viewerOf(snapshot, audience);
  if (!viewer) return absent("the minion has ended");
  const states = statesSeenBy(snapshot, viewer);
  for (const find of [listedTool, unlistedTool]) {
    for (const state of states) {
      const tool = find(snapshot.gate, state, name);
      if (tool && tool.isNative !== (audience === "hook")) return absent("only a hook asks for a client's own tool");
      if (tool) return whyHidden(snapshot, state, tool, viewer) ?? tool;
    }
  }
  return absent("no active state has a tool of this name");
}

function listedTool(gate: Gate, state: State, name: string): Tool | undefined {
  return toolsOf(gate, state).get(name);
}

function viewerOf({ gate, run }: Snapshot, audience: Audience): Viewer | undefined {
  if (audience === "hook") return "model";
  return typeof audience === "string" ? audience : liveSlotOf(gate.workflow, run, audience.minion);
}

function namesFor(viewer: Viewer): JsonObject | undefined {
  return typeof viewer === "string" ? undefined : itemNames(viewer.slot.item);
}

/** Innermost first. A minion's state is left out for the client, so that its tools shadow none of the client's. */
export function statesSeenBy({ gate, run }: Snapshot, viewer: Viewer): State[] {
  if (typeof viewer !== "string") return statesSeenFrom(viewer.state);
  if (isBetweenRuns({ gate, run }) && viewer === "model") return [gate.workflow.root];
  return innermostFirst(gate.workflow, run)
    .map(({ state }) => state)
    .filter(({ minion }) => !minion || viewer !== "model");
}

/** The states whose instructions and tools a minion of this state has, from the inside out. */
export function statesSeenFrom(state: State): State[] {
  return state.minion ? [state] : lineageOf(state);
}

/** The tools of the states in view. An inner state's tool shadows an outer one of its name, even while it is hidden. */
function candidates(snapshot: Snapshot, viewer: Viewer): { state: State; tool: Tool }[] {
  const byName = new Map<string, { state: State; tool: Tool }>();
  for (const state of statesSeenBy(snapshot, viewer)) {
    for (const [name, tool] of toolsOf(snapshot.gate, state)) if (!byName.has(name)) byName.set(name, { state, tool });
  }
  return [...byName.values()];
}

export function whyHidden(snapshot: Snapshot, state: State, tool: Tool, viewer: Viewer): Hidden | undefined {
  const { run } = snapshot;
  const { call } = tool;
  const staysOpen = isBetweenRuns(snapshot) && viewer === "model" && !state.parent && readsBetweenRuns(tool);
  if (run.ended && !staysOpen) return absent("the run is over");
  if (run.frozen !== undefined) return absent("the run is frozen");
  if (!tool.isPlainRead && isInDoubt(run)) return absent("a write is in doubt");
  if (viewer === "operator" && !call.byOperator) return absent("it is not for an operator");
  if (viewer !== "operator" && call.byOperator) return absent("it is for an operator");
  if (viewer === "model" && state.minion) return absent("it is for the state's minion");
  if (!staysOpen && !isOpenForCalls(run, state, viewer)) return absent("the state is not ready for calls");
  if (isUsedUp(snapshot, call, typeof viewer === "string" ? undefined : viewer)) {
    return { rule: ruleOf(call, "max_calls"), reason: "max_calls is used up" };
  }

  const holds = evaluateWhen(snapshot, call, namesFor(viewer));
  if (holds === true) return undefined;
  const reason = holds ? `when could not be evaluated: ${holds.message}` : `when is false: ${call.when?.source}`;
  return { rule: ruleOf(call, "when"), reason };
}

/** A coding agent's chat goes on after its run has ended. The top level's reads stay open, so that it can still answer. */
function isBetweenRuns({ gate, run }: Pick<Snapshot, "gate" | "run">): boolean {
  return run.ended !== undefined && stopOf(gate.workflow) !== undefined;
}

function readsBetweenRuns({ isPlainRead, isNative, writes, call }: Tool): boolean {
  return isPlainRead || (isNative && !writes && !call.approval && !call.lookUps.length);
}

/** `max_calls` counts per item for the minions of an `each`, and else per run. */
export function isUsedUp({ run }: Snapshot, { id, maxCalls }: Call, place?: SlotRef): boolean {
  const counts = place && isItem(place.slot) ? (place.slot.sent ?? {}) : run.sent;
  return maxCalls !== undefined && countOf(counts, id) >= maxCalls;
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

export function describeTool(snapshot: Snapshot, tool: Tool, names?: JsonObject): OfferedTool {
  const { call, upstream } = tool;
  const { description } = call;
  const own = description && attempt(() => evaluateText(snapshot, description, callScope(snapshot, call, names)));
  const fallback = call.kind === "submit" ? "Hand in the result of this state." : (upstream?.description ?? "");
  return {
    name: call.name,
    title: call.name === upstream?.name ? upstream.title : undefined,
    description: typeof own === "string" ? own : fallback,
    inputSchema: tool.arguments.schema,
    // Any other result may carry a briefing, and then has no structured content to fit a schema.
    outputSchema: tool.hasPlainResults ? upstream?.outputSchema : undefined,
    annotations: upstream ? { ...upstream.annotations, readOnlyHint: !tool.writes } : undefined,
    extras: upstream?.extras,
  };
}
