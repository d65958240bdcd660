import { PawlError } from "../common/errors.js";
import { type JsonObject, nestsDeeperThan } from "../common/json.js";
import { INVALID_PARAMS, METHOD_NOT_FOUND, URLS_REQUIRED } from "../common/json-rpc.js";
import { LIMITS } from "../common/limits.js";
import { VERSION } from "../common/version.js";
import type { CallOptions, Progress } from "../runs/index.js";
import { textResult } from "../states/index.js";
import type { ToolResult } from "../workflow/index.js";
import { askUserThrough } from "./approval-form.js";
import { type CallObserver, type Connection, failureResult, type ToolCall } from "./connection.js";
import { type ClientRequest, metaOf, RequestError, type ServerDescription } from "./protocol.js";
import { RELAYED_METHODS, type RelayedMethod, relayedCapabilities } from "./relayed/index.js";
import type { Served } from "./served.js";
import { CallRelay, callInSession } from "./server-questions.js";
import { answerRound } from "./stateless-questions.js";
import { START, STATUS, type ViewChoice } from "./views.js";

export interface MethodContext {
  readonly served: Served;
  readonly connection: Connection;
  readonly owner: string;
  readonly observe?: CallObserver;
}

type Method = (request: ClientRequest, context: MethodContext) => Promise<object>;

/** Every method that Pawl answers, in both eras and on every transport. The handshakes and `ping` are answered apart. */
export const METHODS: ReadonlyMap<string, Method> = new Map<string, Method>([
  ["tools/list", async (_, { connection }) => ({ tools: await connection.listTools() })],
  ["tools/call", callTool],
  ...[...RELAYED_METHODS].map(([name, method]): [string, Method] => [
    name,
    (request, context) => answerRelayed(method, request, context),
  ]),
]);

/** A workflow that offers no resources or no prompts does not have their methods. */
export function hasMethod({ runs }: Served, name: string): boolean {
  const capability = RELAYED_METHODS.get(name)?.capability;
  return METHODS.has(name) && (!capability || capability in relayedCapabilities(runs.workflow));
}

export function answer(request: ClientRequest, context: MethodContext): Promise<object> {
  for (const mode of request.forms?.modes ?? []) context.served.elicitationModes.add(mode);
  const method = hasMethod(context.served, request.method) && METHODS.get(request.method);
  return method ? method(request, context) : Promise.reject(new RequestError(METHOD_NOT_FOUND, "Method not found"));
}

export function describeServer(
  { runs: { workflow } }: Served,
  { view, runName, hasSession }: { view: ViewChoice; runName?: string; hasSession: boolean },
): ServerDescription {
  const first =
    runName !== undefined ? STATUS : view === "fixed" ? START : `${START} if it is listed, and else with ${STATUS}`;
  const guide = `The tools on offer change as the work moves on. Begin with ${first}, and follow the briefing in each result.`;
  return {
    info: { name: "pawl", title: workflow.name, version: VERSION },
    instructions: workflow.description ? `${workflow.description}\n\n${guide}` : guide,
    capabilities: { tools: hasSession ? { listChanged: true } : {}, logging: {}, ...relayedCapabilities(workflow) },
  };
}

async function callTool(request: ClientRequest, context: MethodContext): Promise<object> {
  const { served, connection, owner, observe } = context;
  const { forms } = request;
  const proceed = (call: ToolCall) => connection.callTool(call).catch(asResult);
  const send = (call: ToolCall) => (observe ? observe(call, proceed) : proceed(call));
  const call = toCall(request);
  return forms?.by === "result"
    ? answerRound({ served, owner, request, forms, call, send }).catch(asResult)
    : callInSession(request, forms, (relay) => send({ relay, ...call }));
}

/** A server may ask questions while it reads a resource or makes a prompt, and they travel as during a tool's call. */
function answerRelayed(method: RelayedMethod, request: ClientRequest, context: MethodContext): Promise<object> {
  const { served, connection, owner } = context;
  const { forms, params } = request;
  const { _meta, inputResponses, requestState, ...args } = params;
  const call = { tool: request.method, arguments: args, client: connection, ...callOptionsOf(request) };
  const send = (options: ToolCall) =>
    method.answer({ client: connection.relayed, params, options }).catch((error) => {
      if (!(error instanceof RequestError) || error.code !== URLS_REQUIRED) throw error;
      // The pages must be shown under the server's name, so its own list of them is not passed on.
      const failure = { ...textResult(error.message), _meta: { pawl: { code: "tool_error" } } };
      if (options.relay instanceof CallRelay && options.relay.urlsRequiredBy(failure).length) return failure;
      throw new RequestError(error.code, error.message);
    }) as Promise<ToolResult>;
  return forms?.by === "result"
    ? answerRound({ served, owner, request, forms, call, send })
    : callInSession(request, forms, (relay) => send({ relay, ...call }));
}

function toCall(request: ClientRequest): ToolCall {
  const { params } = request;
  if (typeof params.name !== "string") throw new RequestError(INVALID_PARAMS, "A call needs a tool's name.");
  return { tool: params.name, arguments: params.arguments ?? {}, patient: true, ...callOptionsOf(request) };
}

function callOptionsOf({ params, client = "unknown", signal, forms, isPiped, notify }: ClientRequest): CallOptions {
  const meta = metaOf(params);
  const { progressToken } = meta;
  return {
    isPiped,
    signal,
    onProgress:
      progressToken === undefined
        ? undefined
        : (progress: Progress) => notify("notifications/progress", { ...progress, progressToken }),
    askUser: forms?.by === "request" && forms.modes.includes("form") ? askUserThrough(forms, client) : undefined,
    meta: metaForUpstream(meta),
  };
}

/** The progress token and MCP's own keys describe the client's link to Pawl, and would be false of Pawl's to a server. */
function metaForUpstream(meta: JsonObject): JsonObject | undefined {
  const entries = Object.entries(meta).filter(
    ([key, value]) =>
      key !== "progressToken" &&
      !key.startsWith("io.modelcontextprotocol/") &&
      !nestsDeeperThan(value, LIMITS.argumentDepth),
  );
  return entries.length ? Object.fromEntries(entries) : undefined;
}

/** A fault that the user can mend is a result, which a model can read. */
export function asResult(error: unknown): ToolResult {
  if (error instanceof PawlError) return failureResult(error);
  throw error;
}
