import { randomUUID } from "node:crypto";
import type { Signal } from "../common/cancellation.js";
import { isJsonObject, type JsonObject } from "../common/json.js";
import { CANCELLED, type Message, type RequestId, type Transport } from "../common/json-rpc.js";
import type { FormsByRequest } from "./protocol.js";

/** A client that ignores a withdrawal may still show the question, so its answer is awaited this much longer. */
const LATE_ANSWER_MS = 60 * 60_000;

/**
 * Sends a session's `elicitation/create` requests; make one once the session listens on the transport. The SDK would
 * drop an answer that crosses its withdrawal, and its clients ignore the cancellation of its first request, whose id is 0.
 */
export class SessionForms {
  readonly #transport: Transport;
  readonly #waiting = new Map<unknown, (answer?: JsonObject) => void>();

  constructor(transport: Transport) {
    const { onmessage, onclose } = transport;
    this.#transport = transport;
    transport.onmessage = (message, extra) => {
      const settle = message.method === undefined && this.#waiting.get(message.id);
      if (settle) settle(isJsonObject(message.result) ? message.result : undefined);
      else onmessage?.(message, extra);
    };
    transport.onclose = () => {
      for (const settle of this.#waiting.values()) settle();
      onclose?.();
    };
  }

  /** The way to ask while the client's request `id` is under way. */
  during(id: RequestId, modes: FormsByRequest["modes"]): FormsByRequest {
    return { by: "request", modes, ask: (form, withdrawn) => this.#ask(form, id, withdrawn) };
  }

  async #ask(form: JsonObject, relatedRequestId: RequestId, withdrawn: Signal): Promise<JsonObject | undefined> {
    const id = randomUUID();
    const send = (message: Message) => this.#transport.send(message, { relatedRequestId });
    const giveUp = () => this.#waiting.get(id)?.();
    let timer: NodeJS.Timeout | undefined;
    const withdraw = () => {
      const params = { requestId: id, reason: "This question no longer waits for an answer here." };
      // A client that can't be told may still answer.
      send({ jsonrpc: "2.0", method: CANCELLED, params }).catch(() => {});
      timer = setTimeout(giveUp, LATE_ANSWER_MS).unref();
    };

    withdrawn.addEventListener("abort", withdraw);
    const answer = await new Promise<JsonObject | undefined>((resolve) => {
      this.#waiting.set(id, resolve);
      send({ jsonrpc: "2.0", id, method: "elicitation/create", params: { mode: "form", ...form } }).catch(giveUp);
    });
    withdrawn.removeEventListener("abort", withdraw);
    clearTimeout(timer);
    this.#waiting.delete(id);
    return answer;
  }
}
