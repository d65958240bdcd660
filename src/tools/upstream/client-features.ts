import { basename } from "node:path";
import { pathToFileURL } from "node:url";
import type { Signal } from "../../common/cancellation.js";
import type { JsonObject } from "../../common/json.js";
import type { Server } from "../../workflow/model.js";
import { capabilityFor, type ElicitationMode } from "../caller.js";
import type { About, Relay, Work } from "./relay.js";

/** What Pawl does for a server, in either generation of MCP. It declares only what it answers. */
export interface ClientFeatures {
  /** For one request, where the protocol allows it, and otherwise for the whole connection. */
  capabilities(work?: Work): JsonObject;
  /** Resolves to undefined for a method that is not offered. */
  answer(method: string, params: JsonObject, withdrawn: Signal, about?: About): Promise<JsonObject | undefined>;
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
        ...capabilityFor(modes),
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
