// This SDK is large, and many processes never meet a client that needs it, so import this file only on demand.

import type { IncomingMessage, ServerResponse } from "node:http";
import {
  CLIENT_CAPABILITIES_META_KEY,
  CLIENT_INFO_META_KEY,
  type ClientCapabilities,
  createMcpHandler,
  createRequestStateCodec,
  type Implementation,
  type InputRequests,
  inputRequired,
  inputResponse,
  LOG_LEVEL_META_KEY,
  ProtocolError,
  type RequestMethod,
  type RequestStateCodec,
  type Transport as SdkTransport,
  Server,
  type ServerContext,
} from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { Cancellation, type Signal } from "../../common/cancellation.js";
import { isJsonObject, type Json, type JsonObject } from "../../common/json.js";
import type { Transport } from "../../common/json-rpc.js";
import { isLogLevel, modesOf } from "../../runs/index.js";
import { type ClientRequest, type FormsByResult, RequestError, type ServerDescription } from "../protocol.js";
import { LISTEN, type Listening, type Notify, PROMPTS_CHANGED, RESOURCES_CHANGED } from "../relayed/index.js";
import { type PlainCall, readPlainCall, toPlainResult } from "./v2-plain-call.js";

/** What a form asks about has its own expiry, which is mostly the earlier one. */
const STATE_LIFE_SECONDS = 24 * 3600;

/** What the SDK is to serve in the stateless era. */
export interface Service {
  readonly description: ServerDescription;
  readonly methods: readonly string[];
  answer(request: ClientRequest): Promise<object>;
  listen(params: JsonObject, notify: Notify): Promise<Listening>;
}

export interface HttpRequest {
  readonly web: Request;
  readonly incoming: IncomingMessage;
  readonly outgoing: ServerResponse;
}

/** Resolves to undefined when it has answered on `outgoing` itself. */
export type HttpHandler = (request: HttpRequest, body: Json, service: Service) => Promise<Response | undefined>;

/** What a request brings beside its method and parameters. */
interface RequestDetails {
  readonly envelope?: Record<string, unknown>;
  readonly inputResponses?: ServerContext["mcpReq"]["inputResponses"];
  readonly signal: Signal;
  readonly notify: ClientRequest["notify"];
  readonly readState: FormsByResult["readState"];
}

/** `secret` signs the state that clients hand back, and has at least 32 characters. */
export function createHttpHandler(secret: string): HttpHandler {
  const codec = createCodec(secret);
  const handler = createMcpHandler(({ authInfo }) => createServer(authInfo?.extra?.service as Service, codec), {
    legacy: "reject",
  });
  // `authInfo` is the only value that the SDK carries from a request to the factory.
  const serveBySdk = (web: Request, parsedBody: Json, service: Service) =>
    handler.fetch(web, { parsedBody, authInfo: { token: "", clientId: "", scopes: [], extra: { service } } });

  return async ({ web, incoming, outgoing }, body, service) => {
    if (isJsonObject(body) && body.method === LISTEN && isJsonObject(body.params)) {
      return serveListen(web, { ...body, params: body.params }, service, codec);
    }
    const call = readPlainCall(incoming.headers, body);
    if (!call) return serveBySdk(web, body, service);
    const answer = await servePlainCall(call, outgoing, service, codec);
    return answer && serveBySdk(web, body, { ...service, answer });
  };
}

/**
 * Makes a call without the SDK's server, which costs more than the call itself, and writes its result. If it leads to
 * anything else, such as a notification, a form or an error, this resolves to the `answer` with which the SDK takes over
 * the call that is already under way.
 */
function servePlainCall(
  { id, params, envelope }: PlainCall,
  outgoing: ServerResponse,
  service: Service,
  codec: RequestStateCodec<JsonObject>,
): Promise<Service["answer"] | undefined> {
  return new Promise((resolve, reject) => {
    const signal = new Cancellation();
    const unsent: Parameters<ClientRequest["notify"]>[] = [];
    let sdkRequest: ClientRequest | undefined;
    const handOver = () =>
      resolve((request) => {
        sdkRequest = request;
        for (const notification of unsent) request.notify(...notification);
        return answered;
      });
    const notify: ClientRequest["notify"] = (...notification) => {
      if (sdkRequest) return sdkRequest.notify(...notification);
      unsent.push(notification);
      handOver();
    };
    outgoing.once("close", () => {
      if (!outgoing.writableEnded) signal.abort();
      resolve(undefined);
    });

    const details = { envelope, signal, notify, readState: async () => undefined };
    const answered = service.answer(toRequest("tools/call", params, details, codec));
    const respond = (given: object) => {
      const result = unsent.length === 0 && toPlainResult(given, service.description.info);
      if (!result) return handOver();
      outgoing.setHeader("content-type", "application/json").end(JSON.stringify({ result, jsonrpc: "2.0", id }));
      resolve(undefined);
    };
    answered.then(respond, handOver).catch(reject);
  });
}

/** A handler tells all of its listeners the same, so each gets its own, and hears nothing of another caller's run. */
async function serveListen(
  request: Request,
  body: JsonObject & { params: JsonObject },
  service: Service,
  codec: RequestStateCodec<JsonObject>,
): Promise<Response> {
  const { fetch, notify } = createMcpHandler(() => createServer(service, codec), { legacy: "reject" });
  const { params, stop } = await service.listen(body.params, (method, details) => {
    if (method === RESOURCES_CHANGED) notify.resourcesChanged();
    else if (method === PROMPTS_CHANGED) notify.promptsChanged();
    else notify.resourceUpdated(String(details?.uri));
  });
  const response = await fetch(request, { parsedBody: { ...body, params } });
  // The copy ends when the stream does, be it finished, refused or dropped by the client.
  const { readable, writable } = new TransformStream();
  void (response.body ?? new ReadableStream({ start: (source) => source.close() })).pipeTo(writable).then(stop, stop);
  return new Response(response.body && readable, response);
}

/** Serves every message of `transport`, which may be any that lasts as stdio does. */
export function serveTransport(transport: Transport, service: Service, secret: string): void {
  const codec = createCodec(secret);
  serveStdio(() => createServer(service, codec), { transport: transport as SdkTransport, legacy: "reject" });
}

function createCodec(key: string): RequestStateCodec<JsonObject> {
  return createRequestStateCodec({ key, ttlSeconds: STATE_LIFE_SECONDS });
}

function createServer({ description, methods, answer }: Service, codec: RequestStateCodec<JsonObject>): Server {
  const { info, instructions, capabilities } = description;
  const server = new Server(info, { capabilities, instructions });
  for (const method of methods) {
    server.setRequestHandler(method as RequestMethod, async ({ params = {} }, context) => {
      try {
        return (await answer(toRequest(method, params as JsonObject, detailsOf(context, codec), codec))) as never;
      } catch (error) {
        throw error instanceof RequestError ? new ProtocolError(error.code, error.message, error.data) : error;
      }
    });
  }
  return server;
}

function detailsOf(context: ServerContext, codec: RequestStateCodec<JsonObject>): RequestDetails {
  const { mcpReq } = context;
  return {
    envelope: mcpReq.envelope,
    inputResponses: mcpReq.inputResponses,
    signal: mcpReq.signal,
    notify: (method, params) => void mcpReq.notify({ method, params }).catch(() => {}),
    async readState() {
      const state = mcpReq.requestState<string>();
      return state === undefined ? undefined : codec.verify(state, context).catch(() => "invalid" as const);
    },
  };
}

function toRequest(
  method: string,
  params: JsonObject,
  details: RequestDetails,
  codec: RequestStateCodec<JsonObject>,
): ClientRequest {
  const { envelope = {}, signal, notify } = details;
  const { elicitation } = (envelope[CLIENT_CAPABILITIES_META_KEY] ?? {}) as ClientCapabilities;
  const modes = modesOf(elicitation);
  const level = envelope[LOG_LEVEL_META_KEY];
  return {
    method,
    params,
    client: (envelope[CLIENT_INFO_META_KEY] as Implementation | undefined)?.name,
    signal,
    forms: modes.length ? formsOf(details, codec, modes) : undefined,
    logging: isLogLevel(level) ? { level } : undefined,
    notify,
  };
}

function formsOf(
  { inputResponses, readState }: RequestDetails,
  codec: RequestStateCodec<JsonObject>,
  modes: FormsByResult["modes"],
): FormsByResult {
  return {
    by: "result",
    modes,
    async ask(formsByKey, state) {
      const requests = Object.entries(formsByKey).map(([key, form]) => [
        key,
        { method: "elicitation/create", params: { mode: "form", ...form } },
      ]);
      return inputRequired({
        inputRequests: Object.fromEntries(requests) as InputRequests,
        requestState: await codec.mint(state),
      });
    },
    answerTo(key) {
      const answer = inputResponse(inputResponses, key);
      return answer.kind === "elicit" ? answer : undefined;
    },
    readState,
  };
}
