import { setTimeout as delay } from "node:timers/promises";
import { messageOf } from "../../../common/errors.js";
import { type Message, type RequestId, requestIdOf } from "../../../common/json-rpc.js";
import { LIMITS } from "../../../common/limits.js";
import { lost, type NoResult, TOO_LARGE } from "../../answers.js";
import { createStreamableTransport, type StreamableTransport } from "../../sdk/streamable-http.js";
import { RequestFailure } from "../failures.js";
import { type HttpEndpoint, metered } from "./http-endpoint.js";
import type { Link, LinkListener } from "./link.js";

const GOODBYE_MS = 1000;

/** A request that waits for its answer. */
interface Exchange {
  /** The event from which the SDK can resume its stream. */
  lastEvent?: string;
  /** A stateless request has headers of its own, and is cancelled by hanging up. */
  readonly stateless?: { readonly headers: Record<string, string>; readonly hangUp: AbortController };
}

/**
 * Streamable HTTP. It watches each request's response, because the SDK reads a body of any size, and goes on waiting
 * when a stream breaks before its answer.
 */
export class HttpLink implements Link {
  isOpen = true;
  readonly #endpoint: HttpEndpoint;
  readonly #listener: LinkListener;
  readonly #transport: StreamableTransport;
  readonly #exchanges = new Map<RequestId, Exchange>();
  #closing: Promise<void> | undefined;

  constructor(endpoint: HttpEndpoint, listener: LinkListener) {
    this.#endpoint = endpoint;
    this.#listener = listener;
    this.#transport = createStreamableTransport({
      ...endpoint.server,
      fetch: (url, init = {}) => this.#fetch(url, init),
      onError: listener.onError,
      onMessage: (message) => {
        if (message.method === undefined) this.#exchanges.delete(Number(message.id));
        listener.onMessage(message);
      },
    });
  }

  start(): Promise<void> {
    return this.#transport.start();
  }

  async send(message: Message, mirrored?: () => Record<string, string>): Promise<void> {
    if (message.method === "notifications/cancelled") {
      const cancelled = message.params?.requestId as RequestId;
      const stateless = this.#exchanges.get(cancelled)?.stateless;
      this.#exchanges.delete(cancelled);
      if (stateless) return stateless.hangUp.abort();
    }
    const id = requestIdOf(message);
    if (id === undefined) return this.#transport.send(message);

    const exchange: Exchange = mirrored ? { stateless: { headers: mirrored(), hangUp: new AbortController() } } : {};
    this.#exchanges.set(id, exchange);
    try {
      await this.#transport.send(message, (event) => {
        exchange.lastEvent = event;
      });
    } catch (error) {
      this.#exchanges.delete(id);
      throw error;
    }
  }

  setProtocolVersion(version: string): void {
    this.#transport.setProtocolVersion(version);
  }

  diagnosis(): string {
    return "";
  }

  close(): Promise<void> {
    this.#closing ??= this.#endSession();
    return this.#closing;
  }

  async #endSession(): Promise<void> {
    this.isOpen = false;
    // A server that can't be told lets the session expire.
    const goodbye = this.#transport.endSession().catch(() => {});
    await Promise.race([goodbye, delay(GOODBYE_MS, undefined, { ref: false })]);
    this.#listener.onClose();
    for (const { stateless } of this.#exchanges.values()) stateless?.hangUp.abort();
    await this.#transport.close();
  }

  async #fetch(url: string | URL, init: RequestInit): Promise<Response> {
    const isPost = typeof init.body === "string";
    const id = isPost ? requestIdOf(JSON.parse(init.body as string)) : this.#resumedBy(init);
    if (id === undefined) return this.#endpoint.fetch(url, init, { inSession: false });

    const stateless = this.#exchanges.get(id)?.stateless;
    const own = stateless && {
      headers: { ...Object.fromEntries(new Headers(init.headers)), ...stateless.headers },
      signal: stateless.hangUp.signal,
    };
    try {
      const response = await this.#endpoint.fetch(
        url,
        { ...init, ...own },
        { inSession: this.#transport.hasSession() },
      );
      return response.status === 200 ? this.#watch(id, response) : response;
    } catch (error) {
      if (error instanceof RequestFailure && error.remedy?.is === "new_session") this.isOpen = false;
      // The request itself has arrived, whatever the attempt to resume its stream is told.
      if (!isPost) this.#fail(id, lost(messageOf(error)));
      throw error;
    }
  }

  #resumedBy({ headers }: RequestInit): RequestId | undefined {
    const event = new Headers(headers).get("last-event-id");
    return [...this.#exchanges].find(([, { lastEvent }]) => lastEvent === event)?.[0];
  }

  #watch(id: RequestId, response: Response): Response {
    let total = 0;
    const admit = (bytes: number) => {
      total += bytes;
      if (total > LIMITS.resultBytes) this.#fail(id, TOO_LARGE);
      return total <= LIMITS.resultBytes;
    };
    return metered(response, admit, () => {
      const isResumable = this.#exchanges.get(id)?.lastEvent !== undefined;
      if (!isResumable) this.#fail(id, lost("The connection ended before the answer came."));
    });
  }

  #fail(id: RequestId, answer: NoResult): void {
    if (this.#exchanges.delete(id)) this.#listener.onFailure(id, new RequestFailure(answer));
  }
}
