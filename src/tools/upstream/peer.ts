import { Cancellation, type Signal } from "../../common/cancellation.js";
import { messageOf } from "../../common/errors.js";
import { isJsonObject, type JsonObject, objectOf } from "../../common/json.js";
import { CANCELLED, INTERNAL_ERROR, METHOD_NOT_FOUND, type Message, type RequestId } from "../../common/json-rpc.js";
import { lost } from "../answers.js";
import { RequestFailure, RpcError } from "./failures.js";
import type { Link, LinkListener } from "./links/link.js";

export const CLOSED = lost("The connection closed.");

export interface PeerHandlers {
  /** Answers a request from the server. Undefined means that Pawl does not offer that method. */
  answer(method: string, params: JsonObject, withdrawn: Signal): Promise<JsonObject | undefined>;
  onNotification(method: string, params: JsonObject): void;
  onError(error: Error): void;
  onClose(): void;
}

/**
 * JSON-RPC over a link: it matches answers to requests. The SDK's client is not used for this, because it drops an
 * answer that is not exactly to the letter, which would hide a write that has happened.
 */
export class Peer {
  readonly link: Link;
  readonly #handlers: PeerHandlers;
  readonly #waiting = new Map<number, (outcome: JsonObject | Error) => void>();
  /** The server's own requests that are being answered. */
  readonly #answering = new Map<unknown, Cancellation>();
  #nextId = 1;
  #isClosed = false;

  constructor(createLink: (listener: LinkListener) => Link, handlers: PeerHandlers) {
    this.#handlers = handlers;
    this.link = createLink({
      onMessage: (message) => this.#receive(message),
      onFailure: (id, failure) => this.#settle(id, failure),
      onError: handlers.onError,
      onClose: (failure = new RequestFailure(CLOSED)) => {
        if (this.#isClosed) return;
        this.#isClosed = true;
        handlers.onClose();
        for (const settle of this.#waiting.values()) settle(failure);
      },
    });
  }

  /** Rejects with the server's `RpcError`, or with a `RequestFailure`. */
  request(
    method: string,
    params: JsonObject,
    signal?: Signal,
    mirrored?: () => Record<string, string>,
  ): Promise<JsonObject> {
    if (this.#isClosed || signal?.aborted) return Promise.reject(new RequestFailure(CLOSED));
    const id = this.#nextId++;
    return new Promise((resolve, reject) => {
      const settle = (outcome: JsonObject | Error) => {
        this.#waiting.delete(id);
        signal?.removeEventListener("abort", cancel);
        if (outcome instanceof Error) reject(outcome);
        else resolve(outcome);
      };
      const cancel = () => {
        settle(new RequestFailure(lost("The call was cancelled.")));
        this.notify(CANCELLED, { requestId: id }).catch(this.#handlers.onError);
      };
      this.#waiting.set(id, settle);
      signal?.addEventListener("abort", cancel);
      this.link.send({ jsonrpc: "2.0", id, method, params }, mirrored).catch((error) => {
        settle(error instanceof RequestFailure ? error : new RequestFailure(lost(`${messageOf(error)}.`)));
      });
    });
  }

  notify(method: string, params?: JsonObject): Promise<void> {
    return this.link.send({ jsonrpc: "2.0", method, params });
  }

  #receive(message: Message): void {
    const { id, method } = message;
    if (typeof method !== "string") {
      this.#settle(id, outcomeOf(message));
      return;
    }
    const params = objectOf(message.params);
    if (id !== undefined) this.#respond(id, method, params).catch(this.#handlers.onError);
    else if (method === CANCELLED) this.#answering.get(params.requestId)?.abort();
    else this.#handlers.onNotification(method, params);
  }

  #settle(id: RequestId | undefined, outcome: JsonObject | Error): void {
    // Some servers give a number back as text.
    this.#waiting.get(Number(id))?.(outcome);
  }

  async #respond(id: RequestId, method: string, params: JsonObject): Promise<void> {
    const withdrawn = new Cancellation();
    this.#answering.set(id, withdrawn);
    const result = await this.#handlers.answer(method, params, withdrawn).finally(() => this.#answering.delete(id));
    if (withdrawn.aborted) return;
    const response = result ? { result } : { error: { code: METHOD_NOT_FOUND, message: "Method not found" } };
    await this.link.send({ jsonrpc: "2.0", id, ...response });
  }
}

/** Reads a response leniently: some servers write `"error": null` beside a result, or `"_meta": null` in it. */
function outcomeOf({ result, error }: Message): JsonObject | Error {
  if (isJsonObject(error)) {
    const code = Number.isSafeInteger(error.code) ? Number(error.code) : INTERNAL_ERROR;
    return new RpcError(code, String(error.message), error.data);
  }
  if (!isJsonObject(result)) return new RequestFailure(lost("Its answer could not be read."));
  if (result._meta === undefined || isJsonObject(result._meta)) return result;
  const { _meta, ...rest } = result;
  return rest;
}
