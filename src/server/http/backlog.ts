import type { ServerResponse } from "node:http";
import type { Json } from "../../common/json.js";
import type { Message } from "../../common/json-rpc.js";
import { MOST_UNREAD_BYTES, Pacer } from "../pacer.js";
import { rpcRefusal } from "./refusal.js";

/** A client that reads nothing for this long is cut off, since it may be waiting for a request that is held back. */
const PATIENCE_MS = 60_000;

/** One HTTP client's requests that wait, and its responses that are not read yet. */
export class Backlog {
  readonly pacer = new Pacer(() => this.#unreadBytes());
  readonly #responses = new Set<ServerResponse>();
  /** Since when the client has been behind without finishing a response. */
  #stalledAt: number | undefined;

  get isEmpty(): boolean {
    this.#unreadBytes();
    return this.pacer.waitingCount === 0 && this.#responses.size === 0;
  }

  /** The answer to a request that there is no room for, if the client is that far behind. */
  refusal(): Response | undefined {
    if (!this.pacer.isFull || this.#unreadBytes() <= MOST_UNREAD_BYTES) return undefined;
    const message = "Too many answers are waiting to be read. Read them, and then send this again.";
    return rpcRefusal(429, message, { headers: { "retry-after": "1" } });
  }

  /** `start` is told whether the client is still there. */
  admit(id: unknown, request: Message | Json, response: ServerResponse, start: (isConnected: boolean) => void): void {
    this.pacer.admit(id, request, () => {
      this.#responses.add(response);
      start(!isGone(response));
    });
  }

  #unreadBytes(): number {
    const now = performance.now();
    let bytes = 0;
    for (const response of this.#responses) {
      if (response.writableFinished || isGone(response)) {
        this.#responses.delete(response);
        this.#stalledAt = undefined;
      } else {
        bytes += response.writableLength;
      }
    }
    this.#stalledAt = bytes > MOST_UNREAD_BYTES ? (this.#stalledAt ?? now) : undefined;
    if (now - (this.#stalledAt ?? now) < PATIENCE_MS) return bytes;
    for (const response of this.#responses) if (response.writableLength > 0) response.req.socket.destroy();
    return bytes;
  }
}

/** A response that is queued behind others on its connection is not told when that closes. */
function isGone(response: ServerResponse): boolean {
  return response.req.socket.destroyed;
}
