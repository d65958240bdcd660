import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import { ErrorCode, type RequestId } from "@modelcontextprotocol/sdk/types.js";
import { isJsonObject, type JsonObject } from "../../common/json.js";
import { lost, type NoResult } from "../answers.js";

/** The way to one running server: pipes to a child process, or an HTTP session. */
export interface Link {
  readonly transport: Transport;
  /** False once the server is known to be gone, though answers may still be on their way. */
  readonly isOpen: boolean;
  /** What is known of why the server fails, as sentences; empty when nothing is. */
  diagnosis(): string;
  /** Ends the link and all that it started, and closes the transport. Never rejects. */
  close(): Promise<void>;
}

/** A link's own verdict on a request. No server can forge one, as it could an error code. */
export class LinkFailure extends Error {
  readonly answer: NoResult;

  constructor(answer: NoResult) {
    super(answer.message);
    this.answer = answer;
  }
}

/** Ends a request that the SDK would otherwise wait on. It does nothing to one that has its answer. */
export function failRequest(transport: Transport, id: RequestId, answer: NoResult): void {
  const error = { code: ErrorCode.InternalError, message: answer.message, data: new LinkFailure(answer) };
  transport.onmessage?.({ jsonrpc: "2.0", id, error });
}

/**
 * The SDK drops an answer that is not exactly to the letter, such as one with `"error": null`, and its call then waits
 * out the timeout. Call this once the SDK listens to `transport`.
 */
export function tidyAnswers(transport: Transport): void {
  const deliver = transport.onmessage;
  transport.onmessage = (message) => {
    if ("method" in message || message.id === undefined) return deliver?.(message);
    const { jsonrpc, id } = message;
    const { result, error } = message as JsonObject;
    if (isJsonObject(error)) {
      const code = Number.isSafeInteger(error.code) ? Number(error.code) : ErrorCode.InternalError;
      deliver?.({ jsonrpc, id, error: { code, message: String(error.message), data: error.data } });
    } else if (isJsonObject(result) && isJsonObject(result._meta ?? {})) {
      deliver?.({ jsonrpc, id, result: result._meta === null ? { ...result, _meta: undefined } : result });
    } else if (id !== null) {
      failRequest(transport, id, lost("Its answer could not be read."));
    }
  };
}
