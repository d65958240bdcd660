import type { ServerResponse } from "node:http";
import type { Message, RequestId } from "../../common/json-rpc.js";

/** Past this, a client that does not read is cut off rather than buffered for. */
const MOST_UNREAD_BYTES = 64 * 1024 * 1024;
const EVENT_STREAM = { "content-type": "text/event-stream", "cache-control": "no-cache", "x-accel-buffering": "no" };

/** One HTTP response. It is plain JSON when a single result is all that it carries, and else an event stream. */
export class Exchange {
  /** The requests that it has yet to answer. */
  readonly unanswered: Set<RequestId>;
  readonly #response: ServerResponse;

  constructor(response: ServerResponse, requests: readonly RequestId[] = []) {
    this.#response = response;
    this.unanswered = new Set(requests);
  }

  /** Sends a message that is not the last. */
  send(message: Message): void {
    this.#write(`event: message\ndata: ${JSON.stringify(message)}\n\n`);
  }

  /** A cancelled request gets no `result`. */
  answer(id: RequestId, result?: Message): void {
    this.unanswered.delete(id);
    const isLast = this.unanswered.size === 0;
    if (result && isLast && !this.#response.headersSent) {
      this.#response.setHeader("content-type", "application/json").end(JSON.stringify(result));
      return;
    }
    if (result) this.send(result);
    if (isLast) this.end();
  }

  /** Keeps proxies from dropping a quiet connection, and finds out when the client is gone. */
  keepAlive(): void {
    this.#write(":\n\n");
  }

  end(): void {
    this.keepAlive();
    this.#response.end();
  }

  #write(text: string): void {
    const response = this.#response;
    if (response.writableEnded) return;
    if (!response.headersSent) response.writeHead(200, EVENT_STREAM);
    if (response.writableLength > MOST_UNREAD_BYTES) response.destroy();
    else response.write(text);
  }
}
