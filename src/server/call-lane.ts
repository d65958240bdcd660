import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import {
  ErrorCode,
  type JSONRPCRequest,
  type JSONRPCResponse,
  McpError,
  type RequestId,
  type Result,
} from "@modelcontextprotocol/sdk/types.js";
import { Cancellation, type Signal } from "../common/cancellation.js";
import { messageOf } from "../common/errors.js";

/**
 * Takes `tools/call` off a transport before the SDK's server sees it; call this once the SDK listens. The SDK would
 * turn bad arguments into protocol errors, which the ledger never sees, and try each request against three schemas.
 */
export function divertCalls(
  transport: Transport,
  answer: (request: JSONRPCRequest, signal: Signal) => Promise<Result>,
): void {
  const { onmessage, onclose } = transport;
  const underWay = new Map<unknown, Cancellation>();

  async function respond(request: JSONRPCRequest, id: RequestId): Promise<void> {
    const cancellation = new Cancellation();
    underWay.set(id, cancellation);
    let response: JSONRPCResponse;
    try {
      response = { jsonrpc: "2.0", id, result: await answer(request, cancellation) };
    } catch (error) {
      const code = error instanceof McpError ? error.code : ErrorCode.InternalError;
      response = { jsonrpc: "2.0", id, error: { code, message: messageOf(error) } };
    }
    if (underWay.get(id) === cancellation) underWay.delete(id);
    if (!cancellation.aborted) await transport.send(response);
  }

  transport.onmessage = (message, extra) => {
    if ("method" in message && message.method === "tools/call" && "id" in message) {
      respond(message, message.id).catch((error) => transport.onerror?.(error));
      return;
    }
    if ("method" in message && message.method === "notifications/cancelled")
      underWay.get(message.params?.requestId)?.abort();
    onmessage?.(message, extra);
  };
  transport.onclose = () => {
    for (const cancellation of underWay.values()) cancellation.abort();
    onclose?.();
  };
}
