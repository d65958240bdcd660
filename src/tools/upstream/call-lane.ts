import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import { ErrorCode, type JSONRPCResponse, McpError } from "@modelcontextprotocol/sdk/types.js";
import type { Signal } from "../../common/cancellation.js";
import type { JsonObject } from "../../common/json.js";

/** The SDK numbers its own requests from 0. */
const FIRST_ID = 2 ** 30;

/**
 * Sends `tools/call` beside the SDK's client, which keeps the handshake and the listings. The SDK would arm a timer of
 * its own, and try each answer against three schemas; to refuse a result then would hide a write that has happened.
 */
export class CallLane {
  readonly #transport: Transport;
  /** What the link itself must hear, which the SDK would have passed on. */
  readonly #linkListener: Transport["onmessage"];
  readonly #waiting = new Map<number, (answer: JSONRPCResponse | Error) => void>();
  #nextId = FIRST_ID;

  constructor(transport: Transport) {
    this.#transport = transport;
    this.#linkListener = transport.onmessage;
  }

  /** Call this once the SDK listens to the transport. */
  listen(): void {
    const { onmessage, onclose } = this.#transport;
    this.#transport.onmessage = (message) => {
      // Some servers give a number back as text.
      const id = "method" in message ? Number.NaN : Number(message.id);
      (id >= FIRST_ID ? this.#linkListener : onmessage)?.(message);
      if (!("method" in message)) this.#waiting.get(id)?.(message);
    };
    this.#transport.onclose = () => {
      onclose?.();
      for (const settle of this.#waiting.values())
        settle(new McpError(ErrorCode.ConnectionClosed, "Connection closed"));
    };
  }

  /** Rejects as the SDK's `request` does. */
  call(params: Record<string, unknown>, signal: Signal): Promise<JsonObject> {
    const id = this.#nextId++;
    return new Promise((resolve, reject) => {
      const settle = (answer: JSONRPCResponse | Error) => {
        this.#waiting.delete(id);
        signal.removeEventListener("abort", cancel);
        if (answer instanceof Error) reject(answer);
        else if ("error" in answer) reject(new McpError(answer.error.code, answer.error.message, answer.error.data));
        else resolve(answer.result as JsonObject);
      };
      const cancel = () => {
        settle(new Error("The call was cancelled."));
        this.#transport
          .send({ jsonrpc: "2.0", method: "notifications/cancelled", params: { requestId: id } })
          .catch(() => {});
      };
      this.#waiting.set(id, settle);
      signal.addEventListener("abort", cancel);
      this.#transport.send({ jsonrpc: "2.0", id, method: "tools/call", params }).catch(settle);
    });
  }
}
