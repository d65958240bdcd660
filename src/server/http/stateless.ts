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
import type { Json } from "../../common/json.js";
import { VERSION } from "../../common/version.js";
import type { Progress } from "../../runs/index.js";
import type { ToolResult } from "../../workflow/index.js";
import { Connection, failureResult, type ToolCall, traceContextOf } from "../connection.js";
import { instructionsFor } from "../mcp.js";
import type { Agent, EndpointOptions, Served } from "./options.js";
import { Questions } from "./questions.js";

/** Serves revision 2026-07-28, in the `fixed` view. Nothing is kept from one request to the next. */
export class StatelessServer {
  readonly #served: () => Served;
  readonly #options: EndpointOptions;
  readonly #questions: Questions;
  readonly #handler: McpHttpHandler;

  constructor(served: () => Served, options: EndpointOptions) {
    this.#served = served;
    this.#options = options;
    this.#questions = new Questions(served, options.secret);
    this.#handler = createMcpHandler(({ authInfo }) => this.#serverFor(authInfo?.extra?.agent as Agent), {
      legacy: "reject",
    });
  }

  handle(request: Request, parsedBody: Json, agent: Agent): Promise<Response> {
    const authInfo = { token: "", clientId: agent.owner, scopes: [], extra: { agent } };
    return this.#handler.fetch(request, { parsedBody, authInfo });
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
