import { basename } from "node:path";
import { pathToFileURL } from "node:url";
import type { Signal } from "../../common/cancellation.js";
import type { JsonObject } from "../../common/json.js";
import type { Server } from "../../workflow/model.js";
import type { ElicitationMode } from "../caller.js";
import type { Relay, Work } from "./relay.js";

/** What Pawl does for a server, in either generation of MCP. It declares only what it answers. */
export interface ClientFeatures {
  /** For one request, where the protocol allows it, and otherwise for the whole connection. */
  capabilities(work?: Work): JsonObject;
  /** Resolves to undefined for a method that is not offered. `about` is the request that led to it, if known. */
  answer(method: string, params: JsonObject, withdrawn: Signal, about?: Work): Promise<JsonObject | undefined>;
}

/** Roots come from the workflow alone. A client's own could widen what the server may reach. */
export function clientFeatures(
  { roots }: Server,
  relay: Relay,
  anyClientsModes: Iterable<ElicitationMode>,
): ClientFeatures {
  return {
    capabilities(work) {
      const modes = [...(work ? (work.caller?.modes ?? []) : anyClientsModes)];
      return {
        ...(roots && { roots: {} }),
        ...(modes.length > 0 && { elicitation: Object.fromEntries(modes.map((mode) => [mode, {}])) }),
      };
    },
    async answer(method, params, withdrawn, about): Promise<JsonObject | undefined> {
      if (method === "ping") return {};
      if (method === "elicitation/create") return relay.elicit(params, withdrawn, about);
      if (method !== "roots/list" || !roots) return undefined;
      return { roots: roots.map((path) => ({ uri: pathToFileURL(path).href, name: basename(path) })) };
    },
  };
}
