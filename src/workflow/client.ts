import type { JsonObject } from "../common/json.js";
import { type Listing, splitUse, type UpstreamTool } from "./catalog.js";
import type { Workflow } from "./model.js";

const TEXT = { type: "string" };

/** One vocabulary for the tools of every coding client. */
const TOOLS = {
  read: { description: "Reads a file.", reads: true, takes: { path: TEXT } },
  search: { description: "Lists or searches a folder.", reads: true, takes: { path: TEXT } },
  edit: { description: "Creates, changes or deletes a file.", reads: false, takes: { path: TEXT } },
  shell: { description: "Runs a command, unconfined.", reads: false, takes: { command: TEXT } },
  fetch: { description: "Fetches a URL.", reads: false, takes: { url: TEXT } },
  web_search: { description: "Searches the web.", reads: false, takes: {} },
  agent: { description: "Starts or steers a sub-agent.", reads: false, takes: {} },
  mcp: {
    description: "Calls a tool of another MCP server.",
    reads: false,
    takes: { server: TEXT, tool: TEXT, arguments: { type: "object" } },
  },
  other: { description: "Any tool that Pawl does not know.", reads: false, takes: { name: TEXT } },
  stop: { description: "Ends the agent's turn.", reads: true, takes: {} },
} satisfies Record<string, { description: string; reads: boolean; takes: JsonObject }>;

export type ClientTool = keyof typeof TOOLS;

export function clientListing(): Listing {
  const tools = Object.entries(TOOLS).map(([name, { description, reads, takes }]): [string, UpstreamTool] => {
    const inputSchema = {
      type: "object",
      properties: takes,
      required: Object.keys(takes),
      additionalProperties: false,
    };
    return [name, { name, description, inputSchema, annotations: { readOnlyHint: reads } }];
  });
  return { tools: new Map(tools) };
}

type Servers = Pick<Workflow, "builtIn">;

/** Whether the client performs this `server.tool` itself, so that Pawl only judges it. */
export function isClientTool({ builtIn }: Servers, use: string | undefined): boolean {
  return use !== undefined && builtIn.size > 0 && builtIn.get(splitUse(use).server) === "client";
}

/** The workflow's name for the agent ending its turn. Undefined without a server of `type: client`. */
export function stopOf({ builtIn }: Servers): string | undefined {
  for (const [server, type] of builtIn) if (type === "client") return `${server}.stop`;
  return undefined;
}
