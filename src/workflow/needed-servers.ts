import { type Catalog, splitUse } from "./catalog.js";
import type { Call, Workflow } from "./model.js";

/** The `server.tool` of a call, and of each of its look-ups. */
export function usesOf({ use, lookUps }: Call): string[] {
  return [...(use === undefined ? [] : [use]), ...lookUps.map((lookUp) => lookUp.use)];
}

export function serversOf(call: Call): string[] {
  return usesOf(call).map((use) => splitUse(use).server);
}

/**
 * Whether a call of `tool` may need `server`, and so should wait for it to start. A glob's server is needed only while
 * no other is known to have the tool.
 */
export function mayNeedServer(workflow: Workflow, tool: string, server: string, catalog: Catalog): boolean {
  const calls = [...workflow.calls.values()];
  if (calls.some((call) => call.name === tool && serversOf(call).includes(server))) return true;

  // A request for a resource or a prompt is a call that has its method for a name.
  if (workflow.servers[server]?.relays?.some((kind) => tool.startsWith(`${kind}/`))) return true;

  const allows = [...workflow.states.values()].flatMap(({ allow }) => allow).filter(({ matches }) => matches(tool));
  const isKnown =
    calls.some(({ name }) => name === tool) ||
    allows.some((allow) => allow.server !== server && catalog.get(allow.server)?.tools.has(tool));
  return allows.some((allow) => allow.server === server && !(allow.isGlob && isKnown));
}
