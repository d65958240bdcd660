import { setTimeout as delay } from "node:timers/promises";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import type { TransportSendOptions } from "@modelcontextprotocol/sdk/shared/transport.js";
import type { JSONRPCMessage, RequestId } from "@modelcontextprotocol/sdk/types.js";
import { messageOf } from "../../common/errors.js";
import { LIMITS } from "../../common/limits.js";
import type { Server } from "../../workflow/model.js";
import { lost, type NoResult, TOO_LARGE, unsent } from "../answers.js";
import { failRequest, type Link } from "./link.js";

/** Statuses that turn a request away unread. Any other, such as a proxy's 502, may come after the tool has run. */
const TURNED_AWAY = new Set([400, 401, 403, 404, 405, 406, 407, 413, 415, 429]);
/** The specification's answer to an unknown session, and the one that many servers give instead. */
const SESSION_UNKNOWN = new Set([404, 400]);
const GOODBYE_MS = 1000;

/**
 * A Streamable HTTP session. It watches each request's response, because the SDK reads a body of any size, and goes
 * on waiting when a stream breaks before its answer.
 */
export class HttpLink implements Link {
  readonly transport: StreamableHTTPClientTransport;
  isOpen = true;
  /** The requests that wait for an answer, each with the event from which the SDK can resume its stream, if any. */
  readonly #waiting = new Map<RequestId, string | undefined>();
  #closing: Promise<void> | undefined;

  constructor({ url, headers }: Extract<Server, { type: "http" }>) {
    this.transport = new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers }, fetch: this.#fetch });
    const send = this.transport.send.bind(this.transport);
    this.transport.send = async (message: JSONRPCMessage, options?: TransportSendOptions) => {
      const id = requestIdOf(message);
      if ("method" in message && message.method === "notifications/cancelled") {
        this.#waiting.delete(message.params?.requestId as RequestId);
      }
      if (id === undefined) return send(message, options);
      this.#waiting.set(id, undefined);
      const onresumptiontoken = (event: string) => this.#waiting.has(id) && this.#waiting.set(id, event);
      await send(message, { onresumptiontoken }).catch((error) => this.#fail(id, lost(`${messageOf(error)}.`)));
    };
    this.transport.onmessage = (message) => {
      if (!("method" in message) && message.id !== undefined) this.#waiting.delete(message.id);
    };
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
    const goodbye = this.transport.terminateSession().catch(() => {});
    await Promise.race([goodbye, delay(GOODBYE_MS, undefined, { ref: false })]);
    await this.transport.close();
  }

  readonly #fetch = async (url: string | URL, init: RequestInit = {}): Promise<Response> => {
    const isPost = typeof init.body === "string";
    const id = isPost ? requestIdOf(JSON.parse(init.body as string)) : this.#resumedBy(init);
    if (id === undefined) return fetch(url, init);

    const response = await fetch(url, init).catch((error: Error) => {
      const cause = (error.cause ?? error) as NodeJS.ErrnoException;
      const verdict = isPost && neverConnected(cause) ? unsent : lost;
      this.#fail(id, verdict(`The connection to ${new URL(url).host} failed (${cause.code ?? cause.message}).`));
      throw error;
    });
    const { status } = response;
    if (status < 400) return status === 200 && response.body ? this.#watch(id, response, response.body) : response;

    const expired = SESSION_UNKNOWN.has(status) && this.transport.sessionId !== undefined;
    if (expired) this.isOpen = false;
    const verdict = isPost && TURNED_AWAY.has(status) ? unsent : lost;
    this.#fail(id, verdict(`It answered HTTP ${status}.${cureFor(status, expired)}`));
    await response.body?.cancel();
    return new Response(null, { status });
  };

  #resumedBy({ headers }: RequestInit): RequestId | undefined {
    const event = new Headers(headers).get("last-event-id");
    return [...this.#waiting].find(([, last]) => last === event)?.[0];
  }

  #watch(id: RequestId, response: Response, body: ReadableStream<Uint8Array>): Response {
    let bytes = 0;
    const meter = new TransformStream<Uint8Array, Uint8Array>({
      transform: (chunk, stream) => {
        bytes += chunk.length;
        if (bytes <= LIMITS.resultBytes) return stream.enqueue(chunk);
        this.#fail(id, TOO_LARGE);
        stream.terminate();
      },
    });
    const failUnlessResumable = () => {
      if (this.#waiting.get(id) === undefined) this.#fail(id, lost("The connection ended before the answer came."));
    };
    // The SDK parses a stream in microtasks, so one turn later an answer that was in it has been delivered.
    const ended = () => void setImmediate(failUnlessResumable);
    body.pipeTo(meter.writable).then(ended, ended);
    return new Response(meter.readable, response);
  }

  #fail(id: RequestId, answer: NoResult): void {
    if (this.#waiting.has(id)) failRequest(this.transport, id, answer);
  }
}

function requestIdOf(message: JSONRPCMessage): RequestId | undefined {
  return "method" in message && "id" in message ? message.id : undefined;
}

function neverConnected(error: NodeJS.ErrnoException): boolean {
  if (error instanceof AggregateError) return error.errors.every(neverConnected);
  return error.syscall === "connect" || error.syscall === "getaddrinfo" || error.code === "UND_ERR_CONNECT_TIMEOUT";
}

function cureFor(status: number, expired: boolean): string {
  if (expired) return " The session has expired, and the next call opens a new one.";
  if (status === 401 || status === 403) return ' Check the credentials in "headers".';
  return status === 404 || status === 405 ? ' Check that "url" is a Streamable HTTP endpoint.' : "";
}
