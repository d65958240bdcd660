import { type Catalog, splitUse } from "./catalog.js";
import type { Workflow } from "./model.js";

/**
 * Whether a call of `tool` may need `server`, and so should wait for it to start. Any call may lead to any step, and
 * without a tool only steps count. A glob's server is needed only while no other is known to have the tool.
 */
export function mayNeedServer(workflow: Workflow, tool: string | undefined, server: string, catalog: Catalog): boolean {
  const calls = [...workflow.calls.values()];
  const uses = calls
    .filter(({ kind, name }) => kind === "step" || name === tool)
    .flatMap(({ use, lookUps }) => [use, ...lookUps.map((lookUp) => lookUp.use)]);
  if (uses.some((use) => use !== undefined && splitUse(use).server === server)) return true;

  if (tool === undefined) return false;
  // A request for a resource or a prompt is a call that has its method for a name.
  if (workflow.servers[server]?.relays?.some((kind) => tool.startsWith(`${kind}/`))) return true;

  const allows = [workflow.root, ...workflow.states.values()]
    .flatMap(({ allow }) => allow)
    .filter(({ matches }) => matches(tool));
  const isKnown =
    calls.some(({ name }) => name === tool) ||
    allows.some((allow) => allow.server !== server && catalog.get(allow.server)?.tools.has(tool));
  return allows.some((allow) => allow.server === server && !(allow.isGlob && isKnown));
}
