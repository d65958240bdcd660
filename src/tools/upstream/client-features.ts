import { basename } from "node:path";
import { pathToFileURL } from "node:url";
import type { JsonObject } from "../../common/json.js";
import type { Server } from "../../workflow/model.js";

/** What Pawl does for a server, in either generation of MCP. It declares only what it answers. */
export interface ClientFeatures {
  readonly capabilities: JsonObject;
  /** Resolves to undefined for a method that is not offered. */
  answer(method: string, params: JsonObject): Promise<JsonObject | undefined>;
}

/** Roots come from the workflow alone. A client's own could widen what the server may reach. */
export function clientFeatures({ roots }: Server): ClientFeatures {
  return {
    capabilities: roots ? { roots: {} } : {},
    async answer(method): Promise<JsonObject | undefined> {
      if (method === "ping") return {};
      if (method !== "roots/list" || !roots) return undefined;
      return { roots: roots.map((path) => ({ uri: pathToFileURL(path).href, name: basename(path) })) };
    },
  };
}
