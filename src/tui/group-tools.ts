import type { RunDetail, RunNow } from "../operator/client.js";

/** The active states' tools, by who may call them now. Each hidden one comes with the reason. */
export function groupTools({ operatorTools }: RunDetail, offer: RunNow | undefined) {
  const yours = operatorTools.map(({ name }) => name);
  const tools = offer?.tools ?? [];
  return {
    offered: tools.flatMap(({ name, hidden }) => (hidden ? [] : name)),
    hidden: tools.flatMap(({ name, hidden }) => (hidden && !yours.includes(name) ? `${name} (${hidden})` : [])),
    yours,
  };
}
