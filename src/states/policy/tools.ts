import {
  allowedNames,
  type Call,
  type Catalog,
  findUpstreamTool,
  isClientTool,
  readsOf,
  type State,
  splitUse,
  takesIn,
  type UpstreamTool,
  type Workflow,
} from "../../workflow/index.js";
import { isCommand, RIGHTS } from "../../workflow/shell.js";
import type { Gate } from "../model/gate.js";
import { NO_RULES } from "../model/job.js";
import { Arguments } from "./arguments.js";
import { rulesFor } from "./rules.js";

const ANY_PARAMETERS = { type: "object" };

/** A call of the workflow, joined with what its upstream says of it. */
export class Tool {
  readonly call: Call;
  readonly upstream: UpstreamTool | undefined;
  /** Why the upstream tool can't be had now. */
  readonly unavailable: string | undefined;
  readonly writes: boolean;
  /** A plain read's answer can't change the run, so it needs no turn, even to ask for an approval or to set a mark. */
  readonly isPlainRead: boolean;
  /** Whether the client performs it. */
  readonly isNative: boolean;
  /** Whether every result that is no error is the upstream's own, with no briefing and no wait for a person. */
  readonly hasPlainResults: boolean;
  readonly #workflow: Workflow;
  #arguments: Arguments | undefined;

  constructor(call: Call, { workflow, catalog }: Gate, definition?: UpstreamTool) {
    this.#workflow = workflow;
    this.call = call;
    this.isNative = isClientTool(workflow, call.use);
    this.upstream = definition ?? (call.use === undefined ? undefined : findUpstreamTool(catalog, call.use));
    this.unavailable = call.use === undefined || this.upstream ? undefined : whyMissing(catalog, call.use);
    this.writes = writes(call, catalog);
    this.isPlainRead = !this.writes && !changesRun(call);
    const rules = rulesFor(workflow, { origin: "caller", use: call.use, writes: this.writes });
    this.hasPlainResults = this.isPlainRead && !call.show && !rules.some((rule) => rule.approval || rule.marks.length);
  }

  get arguments(): Arguments {
    const { call, upstream } = this;
    const workflow = this.#workflow;
    this.#arguments ??= new Arguments(
      call,
      upstream,
      readsOf(workflow, call).arguments,
      isCommand(workflow, call.use) ? RIGHTS : [],
    );
    return this.#arguments;
  }
}

export function writes({ use, effect }: Pick<Call, "use" | "effect">, catalog: Catalog): boolean {
  if (use === undefined) return false;
  return effect ? effect === "write" : findUpstreamTool(catalog, use)?.annotations?.readOnlyHint !== true;
}

function changesRun({ kind, onSuccess, onFailure, maxCalls, approval, output }: Call): boolean {
  const changes = Object.keys(onSuccess.set).length + onSuccess.goto.length > 0;
  return kind !== "tool" || changes || Boolean(onFailure || approval || output) || maxCalls !== undefined;
}

function whyMissing(catalog: Catalog, use: string): string {
  const { server, tool } = splitUse(use);
  return catalog.get(server)?.fault ?? `The server ${server} has no tool ${tool}.`;
}

const tables = new WeakMap<Catalog, WeakMap<State, ReadonlyMap<string, Tool>>>();

/** The tools that one state declares or allows, by name. */
export function toolsOf(gate: Gate, state: State): ReadonlyMap<string, Tool> {
  const byState = tables.get(gate.catalog) ?? new WeakMap();
  let tools: ReadonlyMap<string, Tool> | undefined = byState.get(state);
  if (!tools) {
    tools = gather(gate, state);
    tables.set(gate.catalog, byState.set(state, tools));
  }
  return tools;
}

function gather(gate: Gate, state: State): Map<string, Tool> {
  const { workflow, catalog } = gate;
  const tools = new Map([...state.tools].map(([name, call]) => [name, new Tool(call, gate)]));
  for (const allow of state.allow) {
    for (const name of allowedNames(workflow, allow, catalog.get(allow.server)?.tools.keys())) {
      if (!tools.has(name)) tools.set(name, passThrough(state, `${allow.server}.${name}`, gate));
    }
  }
  return tools;
}

/** The tool that a glob would take in, had its server been listed. */
export function unlistedTool(gate: Gate, state: State, name: string): Tool | undefined {
  const { workflow, catalog } = gate;
  const allow = state.allow.find((entry) => catalog.get(entry.server)?.fault && takesIn(workflow, entry, name));
  return allow && passThrough(state, `${allow.server}.${name}`, gate);
}

function passThrough(state: State, use: string, gate: Gate): Tool {
  return new Tool({ ...NO_RULES, name: splitUse(use).tool, state: state.name, use }, gate);
}

/** The read that stands for a request for a resource or a prompt. `use` is `SERVER.METHOD`. */
export function relayedRequest(gate: Gate, state: State, use: string): Tool {
  const { tool: name } = splitUse(use);
  const call: Call = { ...NO_RULES, name, state: state.name, use, effect: "read" };
  return new Tool(call, gate, { name, inputSchema: ANY_PARAMETERS });
}
