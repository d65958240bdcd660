import { Cancellation, type Signal } from "../common/cancellation.js";
import { messageOf } from "../common/errors.js";
import type { JsonObject } from "../common/json.js";
import {
  CANCELLED,
  INTERNAL_ERROR,
  isRequest,
  type Message,
  type RequestMessage,
  type Transport,
} from "../common/json-rpc.js";
import { RequestError } from "./protocol.js";

/**
 * Answers a session's requests for `methods`, and passes other messages to whatever listened before. The SDK's server
 * would turn bad arguments into protocol errors, which the ledger never sees, and try each request against three schemas.
 */
export function dispatchRequests(
  transport: Transport,
  methods: { has(method: string): boolean },
  answer: (request: RequestMessage, signal: Signal) => Promise<object>,
): void {
  const { onmessage, onclose } = transport;
  const underWay = new Map<unknown, Cancellation>();

  async function respond(request: RequestMessage): Promise<void> {
    const { id } = request;
    const cancellation = new Cancellation();
    underWay.set(id, cancellation);
    let response: Message;
    try {
      response = { jsonrpc: "2.0", id, result: (await answer(request, cancellation)) as JsonObject };
    } catch (error) {
      const { code, data } = error instanceof RequestError ? error : { code: INTERNAL_ERROR, data: undefined };
      response = { jsonrpc: "2.0", id, error: { code, message: messageOf(error), ...(data && { data }) } };
    }
    if (underWay.get(id) === cancellation) underWay.delete(id);
    if (!cancellation.aborted) await transport.send(response);
  }

  transport.onmessage = (message, extra) => {
    if (isRequest(message) && methods.has(message.method)) {
      respond(message).catch((error) => transport.onerror?.(error));
      return;
    }
    if (message.method === CANCELLED) underWay.get(message.params?.requestId)?.abort();
    onmessage?.(message, extra);
  };
  transport.onclose = () => {
    for (const cancellation of underWay.values()) cancellation.abort();
    onclose?.();
  };
}
