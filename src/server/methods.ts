import { PawlError } from "../common/errors.js";
import { type JsonObject, nestsDeeperThan } from "../common/json.js";
import { INVALID_PARAMS, METHOD_NOT_FOUND } from "../common/json-rpc.js";
import { LIMITS } from "../common/limits.js";
import { VERSION } from "../common/version.js";
import type { Progress } from "../runs/index.js";
import type { ToolResult } from "../workflow/index.js";
import { askUserThrough } from "./approval-form.js";
import { type CallObserver, type Connection, failureResult, type ToolCall } from "./connection.js";
import { type ClientRequest, metaOf, RequestError, type ServerDescription } from "./protocol.js";
import type { Served } from "./served.js";
import { callInSession } from "./server-questions.js";
import { answerRound } from "./stateless-questions.js";
import { START, STATUS, type ViewChoice } from "./views.js";

export interface MethodContext {
  readonly served: Served;
  readonly connection: Connection;
  readonly owner: string;
  readonly observe?: CallObserver;
}

type Method = (request: ClientRequest, context: MethodContext) => Promise<object>;

/** Every method that Pawl answers, in both eras and on every transport. The SDKs answer the handshakes and `ping`. */
export const METHODS: ReadonlyMap<string, Method> = new Map<string, Method>([
  ["tools/list", async (_, { connection }) => ({ tools: await connection.listTools() })],
  ["tools/call", callTool],
]);

export function answer(request: ClientRequest, context: MethodContext): Promise<object> {
  for (const mode of request.forms?.modes ?? []) context.served.elicitationModes.add(mode);
  const method = METHODS.get(request.method);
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
    capabilities: { tools: hasSession ? { listChanged: true } : {}, logging: {} },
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
    : callInSession(request, forms, (relay) => send({ ...call, relay }));
}

function toCall({ params, client = "unknown", signal, forms, isPiped, notify }: ClientRequest): ToolCall {
  if (typeof params.name !== "string") throw new RequestError(INVALID_PARAMS, "A call needs a tool's name.");
  const meta = metaOf(params);
  const { progressToken } = meta;
  return {
    tool: params.name,
    arguments: params.arguments ?? {},
    patient: true,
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
