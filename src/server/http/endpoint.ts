import type { IncomingMessage } from "node:http";
import type { PawlError } from "../../common/errors.js";
import { isJsonObject, type Json } from "../../common/json.js";
import { INVALID_REQUEST, isRequest, type Message } from "../../common/json-rpc.js";
import { SESSION_REVISIONS } from "../../common/revisions.js";
import { failureResult } from "../connection.js";
import { readInitialize } from "../handshake.js";
import { namesRevision } from "../protocol.js";
import { parseMessage } from "../sdk/v1.js";
import type { HttpRequest } from "../sdk/v2.js";
import type { Served } from "../served.js";
import { VIEW_CHOICES } from "../views.js";
import { adoptTraceHeaders, readJson } from "./body.js";
import type { Agent, EndpointOptions } from "./options.js";
import { rpcRefusal } from "./refusal.js";
import { type Session, Sessions } from "./sessions.js";
import type { StatelessServer } from "./stateless.js";

const LONGEST_BATCH = 100;
const SESSION_HEADER = "mcp-session-id";

/** One workflow's MCP endpoint, for both eras of the protocol. Whoever calls it has checked the token. */
export class McpEndpoint {
  readonly #options: EndpointOptions;
  readonly #sessions: Sessions;
  #served: Served;
  #stateless: Promise<StatelessServer> | undefined;

  constructor(served: Served, options: EndpointOptions) {
    this.#served = served;
    this.#options = options;
    this.#sessions = new Sessions(served, options);
  }

  get sessionCount(): number {
    return this.#sessions.size;
  }

  /** Resolves to undefined when it writes to `outgoing` itself. */
  async handle(request: HttpRequest, agent: Agent): Promise<Response | undefined> {
    const { incoming } = request;
    if (incoming.method !== "POST") return this.#manageSession(request, agent);
    const body = await readJson(incoming);
    if (body instanceof Response) return body;

    const isStateless = isStatelessEra(incoming, body);
    if (agent.fault) return answerUnchecked(body, agent.fault, isStateless);
    adoptTraceHeaders(body, incoming);
    if (!isStateless) return this.#post(request, body, agent);
    const keepStructured = readKeepStructured(request.web);
    if (keepStructured instanceof Response) return keepStructured;
    // The second SDK is large, and many daemons never meet a client that needs it.
    this.#stateless ??= import("./stateless.js").then(
      ({ StatelessServer }) => new StatelessServer(() => this.#served, this.#options),
    );
    return (await this.#stateless).handle(request, body, agent, keepStructured);
  }

  /** Later calls go to this version of the workflow, and connected clients are told. */
  switchTo(served: Served): void {
    this.#served = served;
    this.#sessions.switchTo(served);
  }

  close(): Promise<void> {
    return this.#sessions.close();
  }

  async #post(request: HttpRequest, body: Json, agent: Agent): Promise<Response | undefined> {
    const messages = readMessages(body);
    if (messages instanceof Response) return messages;
    const requests = messages.filter(isRequest);
    const isHandshake = requests.some(({ method }) => method === "initialize");
    const session = isHandshake ? this.#open(request, messages, agent) : await this.#find(request, agent);
    if (session instanceof Response) return session;

    const ids = new Set(requests.map(({ id }) => id).filter((id) => !session.transport.isUnderWay(id)));
    if (ids.size < requests.length) return invalid("A request with this id is already under way in the session.");
    const refusal = requests.length > 0 ? session.transport.backlog.refusal() : undefined;
    if (!refusal && !request.outgoing.destroyed) session.transport.receive(messages, request.outgoing);
    return refusal;
  }

  #open({ web, outgoing }: HttpRequest, [message, ...more]: Message[], agent: Agent): Session | Response {
    const client = readInitialize(message);
    if (more.length || !client) {
      return invalid("Send initialize alone, with protocolVersion, capabilities and clientInfo.");
    }
    const wanted = new URL(web.url).searchParams.get("tools") ?? this.#options.view;
    const view = VIEW_CHOICES.find((choice) => choice === wanted);
    if (!view) return rpcRefusal(400, `In the URL, tools must be one of ${VIEW_CHOICES.join(", ")}.`);
    const keepStructured = readKeepStructured(web);
    if (keepStructured instanceof Response) return keepStructured;
    const session = this.#sessions.open(agent, client, { view, keepStructured });
    if (!session) return rpcRefusal(429, "This token has too many sessions in use. End some with DELETE.");
    outgoing.setHeader(SESSION_HEADER, session.id);
    return session;
  }

  async #find({ incoming }: HttpRequest, agent: Agent): Promise<Session | Response> {
    const id = incoming.headers[SESSION_HEADER];
    if (typeof id !== "string") return rpcRefusal(400, "The Mcp-Session-Id header is missing. Begin with initialize.");
    return (await this.#sessions.find(agent, id)) ?? rpcRefusal(404, "The session has ended. Begin with initialize.");
  }

  async #manageSession(request: HttpRequest, agent: Agent): Promise<Response | undefined> {
    const { incoming, outgoing } = request;
    if (!incoming.headers[SESSION_HEADER] || (incoming.method !== "GET" && incoming.method !== "DELETE")) {
      const message = "Send MCP messages with POST. GET and DELETE need an Mcp-Session-Id.";
      return rpcRefusal(405, message, { headers: { allow: "POST" } });
    }
    if (agent.fault) return rpcRefusal(503, agent.fault.message);
    const session = await this.#find(request, agent);
    if (session instanceof Response) return session;
    if (incoming.method === "DELETE") return this.#sessions.end(session).then(() => new Response());
    if (!outgoing.destroyed) session.transport.listen(outgoing);
    return undefined;
  }
}

/** A revision that we don't know goes the same way, since that SDK knows how to decline it. */
function isStatelessEra({ headers }: IncomingMessage, body: Json): boolean {
  const revision = headers["mcp-protocol-version"];
  if (typeof revision === "string" && !SESSION_REVISIONS.includes(revision)) return true;
  return isJsonObject(body) && namesRevision(body.params);
}

function readKeepStructured({ url }: Request): boolean | Response {
  if (!url.includes("?")) return false;
  const given = new URL(url).searchParams.get("keep-structured") ?? "false";
  if (["", "true", "1"].includes(given)) return true;
  return ["false", "0"].includes(given) ? false : rpcRefusal(400, "In the URL, keep-structured must be true or false.");
}

function readMessages(body: Json): Message[] | Response {
  const given = Array.isArray(body) ? body : [body];
  if (!given.length || given.length > LONGEST_BATCH) return invalid(`A batch holds 1 to ${LONGEST_BATCH} messages.`);
  const messages = given.flatMap((message) => parseMessage(message) ?? []);
  return messages.length === given.length ? messages : invalid("The body is not a JSON-RPC 2.0 message.");
}

function invalid(message: string): Response {
  return rpcRefusal(400, message, { code: INVALID_REQUEST });
}

/** Nothing is done on an unchecked token. A call is told why in a result, which a model can read and wait on. */
function answerUnchecked(body: Json, fault: PawlError, isStateless: boolean): Response {
  if (!isJsonObject(body) || body.method !== "tools/call") return rpcRefusal(503, fault.message);
  const result = { ...failureResult(fault), ...(isStateless && { resultType: "complete" }) };
  return Response.json({ jsonrpc: "2.0", id: body.id, result });
}
