import { type JsonObject, objectOf } from "../../common/json.js";
import type { State } from "../../workflow/index.js";
import { fillTemplate, type ResourcePattern, variablesOf } from "../../workflow/resources/index.js";
import type { Snapshot } from "../model/gate.js";
import type { CallInput } from "../model/inputs.js";
import { absent, type Hidden, statesSeenBy, whyHidden } from "./offer.js";
import { relayedRequest, type Tool } from "./tools.js";

// A request for a resource or a prompt is a plain read of `SERVER.METHOD`, with the request's parameters for arguments.
// It is marked `relayed`, so no tool can pass for one, whatever its name.

/** The resources and prompts that the client may have now. Inner states come first. */
export interface RelayedOffer {
  readonly resources: readonly ResourcePattern[];
  readonly prompts: ReadonlyMap<string, JsonObject>;
}

/** Fills a template's variable that a completion leaves open. Only a wildcard matches it. */
const ANY_VALUE = "\uE000";

export function offerRelayed(snapshot: Snapshot): RelayedOffer {
  const { gate } = snapshot;
  const isOpen = (state: State, server: string, method: string) =>
    !whyHidden(snapshot, state, relayedRequest(gate, state, `${server}.${method}`), "model");
  const states = statesSeenBy(snapshot, "model");
  const prompts = new Map<string, JsonObject>();
  for (const state of states) {
    for (const { server, matches } of state.prompts.filter(({ server }) => isOpen(state, server, "prompts/get"))) {
      for (const [name, prompt] of gate.catalog.get(server)?.prompts ?? []) {
        if (matches(name) && !prompts.has(name)) prompts.set(name, prompt);
      }
    }
  }
  const resources = states.flatMap((state) =>
    state.resources.filter(({ server }) => isOpen(state, server, "resources/read")),
  );
  return { resources, prompts };
}

/** The server that answers a relayed request now. It agrees with `offerRelayed`. */
export function findRelayed(
  snapshot: Snapshot,
  { tool: method, arguments: params, server: preferred }: Pick<CallInput, "tool" | "arguments" | "server">,
): Tool | Hidden {
  const { gate } = snapshot;
  const candidates = statesSeenBy(snapshot, "model").flatMap((state) =>
    serversFor(snapshot, state, method, objectOf(params)).map((server) => {
      const tool = relayedRequest(gate, state, `${server}.${method}`);
      // A server that could not be listed may have the prompt, but must not stand in the way of one that does.
      const rank = Number(server !== preferred) + Number(!gate.catalog.get(server)?.prompts && !preferred);
      return { tool, rank, hidden: whyHidden(snapshot, state, tool, "model") };
    }),
  );
  const [best] = candidates.filter(({ hidden }) => !hidden).sort((a, b) => a.rank - b.rank);
  return best?.tool ?? candidates[0]?.hidden ?? absent("no active state offers this resource or prompt");
}

function serversFor({ gate }: Snapshot, state: State, method: string, params: JsonObject): string[] {
  const isCompletion = method === "completion/complete";
  const { uri, name } = isCompletion ? objectOf(params.ref) : params;
  if (isCompletion ? objectOf(params.ref).type === "ref/prompt" : method === "prompts/get") {
    if (typeof name !== "string") return [];
    return state.prompts
      .filter(({ server, matches }) => matches(name) && (gate.catalog.get(server)?.prompts?.has(name) ?? true))
      .map(({ server }) => server);
  }
  if (typeof uri !== "string") return [];
  return state.resources
    .filter((pattern) => (isCompletion ? mayComplete(pattern, params) : pattern.matches(uri)))
    .map(({ server }) => server);
}

/**
 * Whether a completion of a template's variable stays inside a pattern: with the value that the server suggests, or,
 * without one, with anything that begins as the user has typed it.
 */
export function mayComplete(pattern: ResourcePattern, params: JsonObject, suggested?: string): boolean {
  const template = String(objectOf(params.ref).uri);
  const { name, value } = objectOf(params.argument);
  const variables = variablesOf(template);
  if (pattern.isEverything) return true;
  if (typeof name !== "string" || !variables.includes(name)) return false;
  // Were an earlier variable left open, the server could suggest values that belong to any of its hidden choices.
  const values = new Map(variables.slice(0, variables.indexOf(name)).map((earlier) => [earlier, ANY_VALUE]));
  for (const [other, given] of Object.entries(objectOf(objectOf(params.context).arguments))) {
    if (other !== name) values.set(other, String(given));
  }
  if (suggested !== undefined) return pattern.meets(fillTemplate(template, values.set(name, suggested)));
  return pattern.meets(fillTemplate(template, values)) && !pattern.isEscapedBy(String(value ?? ""));
}
