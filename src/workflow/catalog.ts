import type { JsonObject } from "../common/json.js";

/** What the upstreams offer, by server name; local tools are the server `local`. A new listing is a new value. */
export type Catalog = ReadonlyMap<string, Listing>;

export interface Listing {
  readonly tools: ReadonlyMap<string, UpstreamTool>;
  /** As the server defines them. Undefined when they are not known. */
  readonly prompts?: ReadonlyMap<string, JsonObject>;
  /** At most one entry, so that a lock can treat it like the other kinds. */
  readonly instructions?: ReadonlyMap<string, { readonly text: string }>;
  /** Why tools are lacking: the server has not been listed, or a lock withholds some. A model reads it, masked. */
  readonly fault?: string;
  readonly withheld?: readonly Withheld[];
}

/** A definition that is not as the workflow's lock has it. */
export interface Difference {
  readonly server: string;
  readonly kind: Exclude<keyof Listing, "fault" | "withheld">;
  readonly name: string;
  readonly change: "changed" | "added" | "removed" | "unused";
}

/** A difference with its two sides, for an operator to review. `live` may hold secrets, and text that nobody has read. */
export interface Withheld extends Difference {
  readonly locked: JsonObject | undefined;
  readonly live: JsonObject | undefined;
}

export interface UpstreamTool {
  readonly name: string;
  readonly title?: string;
  readonly description?: string;
  readonly inputSchema: JsonObject;
  readonly outputSchema?: JsonObject;
  readonly annotations?: JsonObject;
  /** The other fields of its definition, such as `icons` and `_meta`. Pawl only relays them. */
  readonly extras?: JsonObject;
}

/** The result of a tool call, as MCP gives it. */
export type ToolResult = {
  content: JsonObject[];
  structuredContent?: JsonObject;
  isError?: boolean;
  _meta?: JsonObject;
};

/** How sending a call ended. Only `unsent` is sure to have had no effect. */
export type Answer =
  | { readonly kind: "result"; readonly result: ToolResult }
  | { readonly kind: "unsent"; readonly code: "unavailable" | "circuit_open" | "cancelled"; readonly message: string }
  | {
      readonly kind: "lost";
      readonly code: "timeout" | "unavailable" | "too_large" | "cancelled";
      readonly message: string;
    };

/** Splits `server.tool` at the first dot, since tool names may hold dots and server names may not. */
export function splitUse(use: string): { server: string; tool: string } {
  const dot = use.indexOf(".");
  return { server: use.slice(0, dot), tool: use.slice(dot + 1) };
}

export function findUpstreamTool(catalog: Catalog, use: string): UpstreamTool | undefined {
  const { server, tool } = splitUse(use);
  return catalog.get(server)?.tools.get(tool);
}
