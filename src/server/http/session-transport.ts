import type { ServerResponse } from "node:http";
import {
  CANCELLED,
  isRequest,
  type Message,
  type RequestId,
  type RequestMessage,
  type Transport,
} from "../../common/json-rpc.js";
import { Backlog } from "./backlog.js";
import { Exchange } from "./exchange.js";
import { SERVER_ERROR } from "./refusal.js";

/**
 * The server's side of one 2025-era Streamable HTTP session. Unlike the SDK's transport, it puts a change of the tool
 * list ahead of the result of the call that made it, and notices a caller that has gone, whose write's result must
 * be kept.
 */
export class SessionTransport implements Transport {
  onmessage: Transport["onmessage"];
  onclose: Transport["onclose"];
  readonly backlog = new Backlog();
  readonly #open = new Map<RequestId, { exchange: Exchange; isCall: boolean }>();
  /** The response to the client's GET. */
  #listener: Exchange | undefined;
  /** A change of the list that found no open response. The next one carries it. */
  #owed: Message | undefined;
  #usedAt = Date.now();

  async start(): Promise<void> {}

  /** Undefined while a request is under way or the client listens. */
  get idleSince(): number | undefined {
    return this.#open.size || this.#listener ? undefined : this.#usedAt;
  }

  isUnderWay(id: RequestId): boolean {
    return this.#open.has(id);
  }

  /** Takes the messages of a POST. */
  receive(messages: readonly Message[], response: ServerResponse): void {
    this.#usedAt = Date.now();
    const requests = messages.filter(isRequest);
    if (requests.length) this.#expect(requests, response);
    else response.writeHead(202).end();
    for (const message of messages) {
      if (!isRequest(message)) this.#deliver(message);
      else {
        this.backlog.admit(message.id, message, response, (isConnected) =>
          isConnected ? this.#deliver(message) : this.#answer(message.id),
        );
      }
    }
  }

  /** Takes a GET. It replaces an earlier one, whose connection may be dead without our knowing. */
  listen(response: ServerResponse): void {
    const listener = new Exchange(response);
    this.#listener?.end();
    this.#listener = listener;
    response.once("close", () => {
      if (this.#listener === listener) this.#listener = undefined;
      this.#usedAt = Date.now();
    });
    listener.keepAlive();
    if (this.#owed) this.#announce(this.#owed);
  }

  async send(message: Message, { relatedRequestId }: { relatedRequestId?: RequestId } = {}): Promise<void> {
    if (message.method === undefined) {
      if (message.id !== undefined) this.#answer(message.id, message);
    } else if (relatedRequestId === undefined) {
      this.#announce(message);
    } else {
      const exchange = this.#open.get(relatedRequestId)?.exchange ?? this.#listener;
      if (!exchange) throw new Error("The client has no stream open.");
      exchange.send(message);
    }
  }

  keepAlive(): void {
    this.#listener?.keepAlive();
    for (const { exchange } of this.#open.values()) exchange.keepAlive();
  }

  async close(): Promise<void> {
    const error = { code: SERVER_ERROR, message: "The session has ended." };
    for (const id of this.#open.keys()) this.#answer(id, { jsonrpc: "2.0", id, error });
    this.#listener?.end();
    this.onclose?.();
  }

  #expect(requests: readonly RequestMessage[], response: ServerResponse): void {
    const exchange = new Exchange(
      response,
      requests.map(({ id }) => id),
    );
    for (const { id, method } of requests) {
      this.#open.set(id, { exchange, isCall: method === "tools/call" });
      if (method === "tools/list") this.#owed = undefined;
    }
    // A stream can't be resumed, so a result that has lost its response will never be read.
    response.once("close", () => {
      for (const requestId of exchange.unanswered) {
        this.#deliver({ jsonrpc: "2.0", method: CANCELLED, params: { requestId } });
      }
    });
    if (this.#owed) this.#announce(this.#owed);
  }

  #deliver(message: Message): void {
    this.onmessage?.(message);
    if (message.method === CANCELLED) this.#answer(message.params?.requestId as RequestId);
  }

  #answer(id: RequestId, result?: Message): void {
    this.#open.get(id)?.exchange.answer(id, result);
    this.#open.delete(id);
    this.backlog.pacer.finish(id);
    this.#usedAt = Date.now();
  }

  /** Order holds only within one stream, and any call under way may be the one that made the change. */
  #announce(message: Message): void {
    const streams = new Set([...this.#open.values()].flatMap(({ exchange, isCall }) => (isCall ? [exchange] : [])));
    if (!streams.size && this.#listener) streams.add(this.#listener);
    this.#owed = streams.size ? undefined : message;
    for (const stream of streams) stream.send(message);
  }
}
