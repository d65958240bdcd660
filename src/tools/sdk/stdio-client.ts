import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { ToolListChangedNotificationSchema } from "@modelcontextprotocol/sdk/types.js";
import type { JsonObject } from "../../common/json.js";
import { VERSION } from "../../common/version.js";
import type { ToolResult } from "../../workflow/index.js";

export interface StdioClientOptions {
  readonly name: string;
  readonly command: string;
  readonly args: string[];
  /** Added to the few variables that the SDK passes on. */
  readonly env: Record<string, string>;
  onListChanged(): void;
}

export interface StdioClient {
  listToolNames(): Promise<string[]>;
  callTool(name: string, args?: JsonObject): Promise<ToolResult>;
  close(): Promise<void>;
}

/** Starts a server, and connects the SDK's own client to it. */
export async function connectStdioClient({ name, onListChanged, ...server }: StdioClientOptions): Promise<StdioClient> {
  const client = new Client({ name, version: VERSION });
  client.setNotificationHandler(ToolListChangedNotificationSchema, onListChanged);
  await client.connect(new StdioClientTransport(server));
  return {
    listToolNames: async () => (await client.listTools()).tools.map((tool) => tool.name),
    callTool: (tool, args) => client.callTool({ name: tool, arguments: args }) as Promise<ToolResult>,
    close: () => client.close(),
  };
}
