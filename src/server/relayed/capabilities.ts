import type { JsonObject } from "../../common/json.js";
import type { Workflow } from "../../workflow/index.js";

/** The servers whose resources, and those whose prompts, some state offers. */
export function relayedBy({ servers }: Workflow): Record<"resources" | "prompts", string[]> {
  const having = (kind: "resources" | "prompts") =>
    Object.keys(servers).filter((name) => servers[name]?.relays?.includes(kind));
  return { resources: having("resources"), prompts: having("prompts") };
}

const declared = new WeakMap<Workflow, JsonObject>();

/** They follow from the file alone, since no server has started when a client asks. */
export function relayedCapabilities(workflow: Workflow): JsonObject {
  const capabilities = declared.get(workflow) ?? capabilitiesOf(workflow);
  declared.set(workflow, capabilities);
  return capabilities;
}

function capabilitiesOf(workflow: Workflow): JsonObject {
  const { resources, prompts } = relayedBy(workflow);
  return {
    ...(resources.length > 0 && { resources: { subscribe: true, listChanged: true } }),
    ...(prompts.length > 0 && { prompts: { listChanged: true } }),
    ...(resources.length + prompts.length > 0 && { completions: {} }),
  };
}
