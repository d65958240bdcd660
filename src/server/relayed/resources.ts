import type { JsonObject } from "../../common/json.js";
import type { ResourceList, Runs } from "../../runs/index.js";
import type { RelayedOffer } from "../../states/index.js";
import { fitsTemplate, type ResourcePattern } from "../../workflow/resources/index.js";

function isInside(pattern: ResourcePattern, key: ResourceList, id: string): boolean {
  return key === "resources" ? pattern.matches(id) : pattern.meets(id);
}

function serversOf(patterns: readonly ResourcePattern[]): string[] {
  return [...new Set(patterns.map(({ server }) => server))];
}

/** What the servers list now, and the offer takes in. It is asked for afresh, since many announce no change. */
export async function listResources(runs: Runs, offer: RelayedOffer, key: ResourceList): Promise<JsonObject[]> {
  const servers = serversOf(offer.resources);
  const lists = await Promise.all(servers.map((server) => runs.resourcesOf(server)?.list(key)));
  const shown = new Map<string, JsonObject>();
  for (const [index, list = new Map<string, JsonObject>()] of lists.entries()) {
    const patterns = offer.resources.filter(({ server }) => server === servers[index]);
    for (const [id, definition] of list) {
      if (!shown.has(id) && patterns.some((pattern) => isInside(pattern, key, id))) shown.set(id, definition);
    }
  }
  return [...shown.values()];
}

/** Of the servers whose patterns take in a URI or a template: one that lists it, else one with a template for it. */
export async function chooseServer(
  runs: Runs,
  offer: RelayedOffer,
  key: ResourceList,
  id: string,
): Promise<string | undefined> {
  const servers = serversOf(offer.resources.filter((pattern) => isInside(pattern, key, id)));
  if (servers.length < 2) return servers[0];

  const listed = (server: string, list: ResourceList) => runs.resourcesOf(server)?.lastList(list) ?? new Map();
  const owner = () =>
    servers.find((server) => listed(server, key).has(id)) ??
    servers.find((server) => [...listed(server, "resourceTemplates").keys()].some((one) => fitsTemplate(one, id)));
  const relist = (server: string) =>
    (["resources", "resourceTemplates"] as const).map((list) => runs.resourcesOf(server)?.list(list));
  if (!servers.some((server) => listed(server, key).has(id))) await Promise.all(servers.flatMap(relist));
  return owner() ?? servers[0];
}
