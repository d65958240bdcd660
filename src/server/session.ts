import { randomUUID } from "node:crypto";
import type { Signal } from "../common/cancellation.js";
import { type JsonObject, objectOf } from "../common/json.js";
import { INVALID_PARAMS, type RequestMessage, type Transport } from "../common/json-rpc.js";
import { conversationOf, isLogLevel, LOG_LEVELS, type LogLevel } from "../runs/index.js";
import { Relisting } from "./client-quirks.js";
import { type CallObserver, Connection, clientActor } from "./connection.js";
import { dispatchRequests } from "./dispatch.js";
import { Handshake } from "./handshake.js";
import { answer, asResult, describeServer, hasMethod, METHODS } from "./methods.js";
import { type ClientRequest, metaOf, RequestError } from "./protocol.js";
import {
  listen,
  type Notify,
  PROMPTS_CHANGED,
  RESOURCES_CHANGED,
  relayedCapabilities,
  subscribeAll,
} from "./relayed/index.js";
import type { RunChoiceOptions } from "./run-choice.js";
import type { Served } from "./served.js";
import { SessionForms } from "./session-forms.js";
import { StatelessRequests } from "./stateless-requests.js";
import { chooseView, type ViewChoice } from "./views.js";

export interface SessionOptions extends Omit<RunChoiceOptions, "actor"> {
  readonly view: ViewChoice;
  /** Leaves `structuredContent` in a result that has a briefing. */
  readonly keepStructured?: boolean;
  /** The transport has closed. */
  readonly onClose?: () => void;
  readonly observe?: CallObserver;
  /** The chat of a request, as the client's hooks have told it. `named` is the one that the request itself names. */
  readonly chatOf?: (named?: string) => string | undefined;
}

const ANY_METHOD = { has: () => true };

const HOOKS_ARE_OFF =
  "Note: Pawl's hooks are off in this chat, so the client's own tools are not governed. Tell the user. To turn them " +
  "on, they run `pawl install CLIENT WORKFLOW`, trust the hooks or the folder in the client, and restart it.";

const noteHooksAreOff: CallObserver = async (call, proceed) => {
  const result = await proceed(call);
  return { ...result, content: [...result.content, { type: "text", text: HOOKS_ARE_OFF }] };
};

/** One client's MCP session, on any transport. It starts no upstream and no run until it is asked for something. */
export class McpSession {
  readonly #handshake: Handshake;
  readonly #options: SessionOptions;
  readonly #answering = new Set<Promise<unknown>>();
  readonly #logging: { level?: LogLevel } = {};
  #served: Served;
  #transport: Transport | undefined;
  #stateless: StatelessRequests | undefined;
  #connection: Connection | undefined;
  #chat: string | undefined;
  #relisting: Relisting | undefined;
  #inherits: Promise<string | undefined> | undefined;

  constructor(served: Served, options: SessionOptions) {
    this.#served = served;
    this.#options = { ...options, conversation: options.conversation ?? conversationOf("connection", randomUUID()) };
    this.#handshake = new Handshake(describeServer(served, { ...options, hasSession: true }));
  }

  connect(transport: Transport): Promise<void> {
    this.#transport = transport;
    const { onclose } = transport;
    transport.onclose = () => {
      onclose?.();
      this.#handleClose();
    };
    dispatchRequests(transport, ANY_METHOD, (message) => this.#handshake.answer(message));
    const forms = new SessionForms(transport);
    dispatchRequests(transport, new Set(["logging/setLevel"]), async (message) => this.#setLogLevel(message));
    dispatchRequests(transport, METHODS, (message, signal) => this.#track(this.#answerMessage(message, signal, forms)));
    // That era forbids a list that a call changes. In other views `server/discover` is refused, on which a client
    // falls back to a session, and keeps its named tools.
    if (this.#options.view === "fixed") this.#serveStateless(transport);
    return transport.start();
  }

  /** Records and answers a request that was too long to be read. It is most likely a call. */
  async refuseOversize(): Promise<JsonObject> {
    const client = this.#handshake.client;
    const call = { tool: "(too large to read)", oversize: true };
    const result = await this.#connectionFor(client?.name).callTool(call).catch(asResult);
    return !client && this.#stateless?.delivered ? { ...result, resultType: "complete" } : result;
  }

  /** Goes on, in the same run, under another version of the workflow. */
  switchTo(served: Served): void {
    const declared = relayedCapabilities(this.#served.runs.workflow);
    this.#served = served;
    if (!this.#connection) return;
    const { subscribed } = this.#connection.relayed.announcer;
    this.#inherits = this.#connection.handOver();
    this.#connection = undefined;
    this.#tellListChanged();
    if (declared.resources) this.#notify({ jsonrpc: "2.0", method: RESOURCES_CHANGED });
    if (declared.prompts) this.#notify({ jsonrpc: "2.0", method: PROMPTS_CHANGED });
    // The new version judges each subscription anew, and drops those that it refuses.
    if (subscribed.length)
      void this.#track(subscribeAll(this.#connectionFor(this.#handshake.client?.name).relayed, subscribed));
  }

  /** Moves on to the run of the chat that the client is in now, and tells the client if that is another. */
  followChat(named?: string): void {
    const chat = this.#options.chatOf?.(named);
    if (chat === this.#chat) return;
    this.#chat = chat;
    const former = this.#connection;
    if (!former) return;
    this.#connection = undefined;
    void Promise.allSettled(this.#answering).then(() => former.close());
    if (former.listsOffer) this.#tellListChanged();
  }

  /** Resolves once a client that is slow to follow a changed list of tools has done so, or has had its time. */
  async relisted(): Promise<void> {
    await this.#relisting?.settled;
  }

  /** The client's input has ended. Resolves once its requests are answered. */
  async leave(): Promise<void> {
    // Requests that came with the end of the input are still on their way in.
    await this.#stateless?.delivered;
    await new Promise(setImmediate);
    this.#connection?.leave();
    await Promise.allSettled(this.#answering);
    await new Promise(setImmediate);
  }

  async close(): Promise<void> {
    await this.#transport?.close();
  }

  #handleClose(): void {
    this.#transport = undefined;
    // A request that is under way may yet take hold of a run.
    void Promise.allSettled(this.#answering).then(() => this.#connection?.close());
    this.#options.onClose?.();
  }

  /** These requests share the session's connection, which keeps their runs live so that timers fire. */
  #serveStateless(transport: Transport): void {
    const service = {
      description: describeServer(this.#served, { ...this.#options, hasSession: false }),
      methods: [...METHODS.keys()].filter((method) => hasMethod(this.#served, method)),
      answer: (request: ClientRequest) => this.#track(this.#answer(request)),
      listen: (params: JsonObject, tell: Notify) =>
        listen(params, tell, (notify) => {
          return new Connection(this.#served.runs, { ...this.#options, view: "fixed", actor: clientActor(), notify });
        }),
    };
    this.#stateless = new StatelessRequests(transport, service, () => this.#handshake.client !== undefined);
  }

  async #answerMessage({ id, method, params }: RequestMessage, signal: Signal, forms: SessionForms): Promise<object> {
    // An `initialize` that came with this request chooses the view, and has yet to be answered.
    const isPiped = !this.#handshake.client;
    if (isPiped) await new Promise(setImmediate);
    const client = this.#handshake.client;
    this.#relisting ??= Relisting.for(client?.name);
    const answer = this.#answer({
      method,
      params: objectOf(params),
      client: client?.name,
      signal,
      isPiped,
      forms: client?.modes.length ? forms.during(id, client.modes) : undefined,
      logging: this.#logging,
      notify: (method, params) => this.#notify({ jsonrpc: "2.0", method, params }, { relatedRequestId: id }),
    });
    if (!this.#relisting) return answer;
    if (method === "tools/list") return this.#relisting.listing(answer);
    return method === "tools/call" ? answer.finally(() => this.relisted()) : answer;
  }

  #answer(request: ClientRequest): Promise<object> {
    const { owner, chatOf } = this.#options;
    const { sessionId } = metaOf(request.params);
    this.followChat(typeof sessionId === "string" ? sessionId : undefined);
    const observe = chatOf && this.#chat === undefined ? noteHooksAreOff : this.#options.observe;
    return answer(request, { served: this.#served, connection: this.#connectionFor(request.client), owner, observe });
  }

  #setLogLevel({ params }: RequestMessage): object {
    if (!isLogLevel(params?.level))
      throw new RequestError(INVALID_PARAMS, `level must be one of ${LOG_LEVELS.join(", ")}.`);
    this.#logging.level = params.level;
    return {};
  }

  #connectionFor(client: string | undefined): Connection {
    this.#connection ??= new Connection(this.#served.runs, {
      ...this.#options,
      view: chooseView(this.#options.view, client),
      actor: clientActor(client),
      hasHooks: this.#options.chatOf !== undefined,
      ...(this.#chat !== undefined && {
        runName: this.#chat,
        isChat: true,
        goal: undefined,
        conversation: conversationOf("chat", this.#chat),
      }),
      inherits: this.#inherits,
      onListChanged: () => this.#tellListChanged(),
      notify: this.#handshake.client && ((method, params) => this.#notify({ jsonrpc: "2.0", method, params })),
    });
    return this.#connection;
  }

  #tellListChanged(): void {
    this.#relisting?.listChanged();
    this.#notify({ jsonrpc: "2.0", method: "notifications/tools/list_changed" });
  }

  #notify(...notification: Parameters<Transport["send"]>): void {
    this.#transport?.send(...notification).catch(() => {});
  }

  #track(answer: Promise<object>): Promise<object> {
    const forget = () => this.#answering.delete(answer);
    this.#answering.add(answer);
    answer.then(forget, forget);
    return answer;
  }
}
