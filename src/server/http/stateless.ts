import type { ServerResponse } from "node:http";
import {
  type CallToolRequestParams,
  type CallToolResult,
  createMcpHandler,
  type InputRequiredResult,
  type McpHttpHandler,
  Server,
  type ServerContext,
  type Tool,
} from "@modelcontextprotocol/server";
import { PawlError } from "../../common/errors.js";
import { isJsonObject, type Json } from "../../common/json.js";
import { VERSION } from "../../common/version.js";
import type { Progress } from "../../runs/index.js";
import type { ToolResult } from "../../workflow/index.js";
import { Connection, failureResult, type ToolCall, traceContextOf } from "../connection.js";
import { instructionsFor } from "../mcp.js";
import { Backlog } from "./backlog.js";
import type { Agent, EndpointOptions, Served } from "./options.js";
import { Questions } from "./questions.js";

/** Serves revision 2026-07-28, in the `fixed` view. No run is kept from one request to the next. */
export class StatelessServer {
  readonly #served: () => Served;
  readonly #options: EndpointOptions;
  readonly #questions: Questions;
  readonly #handler: McpHttpHandler;
  /** By token and client name, which is all that tells one client from another here. */
  readonly #backlogs = new Map<string, Backlog>();

  constructor(served: () => Served, options: EndpointOptions) {
    this.#served = served;
    this.#options = options;
    this.#questions = new Questions(served, options.secret);
    this.#handler = createMcpHandler(({ authInfo }) => this.#serverFor(authInfo?.extra?.agent as Agent), {
      legacy: "reject",
    });
  }

  async handle(
    { web, outgoing }: { web: Request; outgoing: ServerResponse },
    body: Json,
    agent: Agent,
  ): Promise<Response> {
    const backlog = this.#backlogOf(`${agent.owner} ${clientNameOf(body)}`);
    const refusal = backlog.refusal();
    if (refusal) return refusal;
    const isConnected = await new Promise<boolean>((start) => backlog.admit(outgoing, body, outgoing, start));
    const authInfo = { token: "", clientId: agent.owner, scopes: [], extra: { agent } };
    try {
      return isConnected ? await this.#handler.fetch(web, { parsedBody: body, authInfo }) : new Response();
    } finally {
      // By then the answer has been written, and counts as unread.
      setImmediate(() => backlog.pacer.finish(outgoing));
    }
  }

  #backlogOf(client: string): Backlog {
    const known = this.#backlogs.get(client);
    if (known) return known;
    for (const [other, { isEmpty }] of this.#backlogs) if (isEmpty) this.#backlogs.delete(other);
    const backlog = new Backlog();
    this.#backlogs.set(client, backlog);
    return backlog;
  }

  #serverFor(agent: Agent): Server {
    const { name, description } = this.#served().runs.workflow;
    const instructions = instructionsFor(description, { ...agent, view: "fixed" });
    const server = new Server(
      { name: "pawl", title: name, version: VERSION },
      { capabilities: { tools: {} }, instructions },
    );
    server.setRequestHandler("tools/list", async () => ({
      tools: (await this.#connected(agent, "", (connection) => connection.listTools())) as unknown as Tool[],
    }));
    server.setRequestHandler("tools/call", ({ params }, context) => this.#call(server, agent, params, context));
    return server;
  }

  async #call(
    server: Server,
    agent: Agent,
    params: CallToolRequestParams,
    context: ServerContext,
  ): Promise<CallToolResult | InputRequiredResult> {
    const client = server.getClientVersion()?.name.slice(0, 100) ?? "unknown";
    const send = async (call: ToolCall) =>
      this.#options.observe(call, (observed) =>
        this.#connected(agent, `client:${client}`, (connection) => connection.callTool(observed)).catch(asResult),
      );
    const call = toCall(params, context);
    const elicitation = server.getClientCapabilities()?.elicitation;
    // An empty capability means forms, as it did before there were other modes.
    const canAsk = elicitation && (elicitation.form !== undefined || elicitation.url === undefined);
    const answer = canAsk
      ? this.#questions.converse({ owner: agent.owner, client, call, context, send }).catch(asResult)
      : send(call);
    return answer as Promise<CallToolResult | InputRequiredResult>;
  }

  async #connected<Result>(
    { owner, runName }: Agent,
    actor: string,
    use: (connection: Connection) => Promise<Result>,
  ): Promise<Result> {
    const connection = new Connection(this.#served().runs, { owner, runName, actor, view: "fixed" });
    try {
      return await use(connection);
    } finally {
      connection.close();
    }
  }
}

function clientNameOf(body: Json): string {
  let part: Json | undefined = body;
  for (const key of ["params", "_meta", "io.modelcontextprotocol/clientInfo", "name"]) {
    part = isJsonObject(part) ? part[key] : undefined;
  }
  return typeof part === "string" ? part.slice(0, 100) : "";
}

function toCall({ name, arguments: args = {} }: CallToolRequestParams, { mcpReq }: ServerContext): ToolCall {
  const progressToken = mcpReq._meta?.progressToken;
  const report = (progress: Progress) => {
    if (progressToken === undefined) return;
    mcpReq.notify({ method: "notifications/progress", params: { ...progress, progressToken } }).catch(() => {});
  };
  return {
    tool: name,
    arguments: args as Json,
    patient: true,
    signal: mcpReq.signal,
    onProgress: progressToken === undefined ? undefined : report,
    meta: traceContextOf(mcpReq._meta),
  };
}

function asResult(error: unknown): ToolResult {
  if (error instanceof PawlError) return failureResult(error);
  throw error;
}
