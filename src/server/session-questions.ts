import { randomUUID } from "node:crypto";
import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import type { JSONRPCMessage, RequestId, Result } from "@modelcontextprotocol/sdk/types.js";
import type { jsonSchemaValidator } from "@modelcontextprotocol/sdk/validation";
import type { Signal } from "../common/cancellation.js";
import type { JsonObject } from "../common/json.js";

/** A client that ignores a withdrawal may still show the question, so its answer is awaited this much longer. */
const LATE_ANSWER_MS = 60 * 60_000;

/** The SDK's server never sees an answer to check. Its own validator would build an Ajv for each session. */
export const NO_VALIDATOR: jsonSchemaValidator = {
  getValidator: () => (data) => ({ valid: true, data: data as never, errorMessage: undefined }),
};

/**
 * Sends a session's `elicitation/create` requests; make one once the SDK listens on the transport. The SDK's own would
 * drop an answer that crosses its withdrawal, and its clients ignore the cancellation of its first request, whose id is 0.
 */
export class SessionQuestions {
  readonly #transport: Transport;
  readonly #waiting = new Map<unknown, (answer?: Result) => void>();

  constructor(transport: Transport) {
    const { onmessage, onclose } = transport;
    this.#transport = transport;
    transport.onmessage = (message, extra) => {
      const settle = !("method" in message) && this.#waiting.get(message.id);
      if (settle) settle("result" in message ? message.result : undefined);
      else onmessage?.(message, extra);
    };
    transport.onclose = () => {
      for (const settle of this.#waiting.values()) settle();
      onclose?.();
    };
  }

  /** Resolves to undefined when the client can't be reached, answers with an error, or leaves. */
  async ask(form: JsonObject, relatedRequestId: RequestId, withdrawn: Signal): Promise<Result | undefined> {
    const id = randomUUID();
    const send = (message: JSONRPCMessage) => this.#transport.send(message, { relatedRequestId });
    const giveUp = () => this.#waiting.get(id)?.();
    let timer: NodeJS.Timeout | undefined;
    const withdraw = () => {
      const params = { requestId: id, reason: "This approval no longer waits for an answer here." };
      // A client that can't be told may still answer.
      send({ jsonrpc: "2.0", method: "notifications/cancelled", params }).catch(() => {});
      timer = setTimeout(giveUp, LATE_ANSWER_MS).unref();
    };

    withdrawn.addEventListener("abort", withdraw);
    const answer = await new Promise<Result | undefined>((resolve) => {
      this.#waiting.set(id, resolve);
      send({ jsonrpc: "2.0", id, method: "elicitation/create", params: { mode: "form", ...form } }).catch(giveUp);
    });
    withdrawn.removeEventListener("abort", withdraw);
    clearTimeout(timer);
    this.#waiting.delete(id);
    return answer;
  }
}
