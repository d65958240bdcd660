import type { Json, JsonObject } from "./json.js";

export type RequestId = string | number;

/** A JSON-RPC request, notification or response. Of one that was received, only `jsonrpc` may have been checked. */
export interface Message {
  readonly jsonrpc: "2.0";
  readonly id?: RequestId;
  readonly method?: string;
  readonly params?: JsonObject;
  readonly result?: Json;
  readonly error?: Json;
}

export interface RequestMessage extends Message {
  readonly id: RequestId;
  readonly method: string;
}

/** Carries one peer's messages. The transports of both versions of the MCP SDK have this shape. */
export interface Transport {
  onmessage?: (message: Message, extra?: unknown) => void;
  onerror?: (error: Error) => void;
  onclose?: () => void;
  start(): Promise<void>;
  /** Over HTTP, `relatedRequestId` chooses the response that the message travels in. */
  send(message: Message, options?: { relatedRequestId?: RequestId }): Promise<void>;
  close(): Promise<void>;
}

export const PARSE_ERROR = -32700;
export const INVALID_REQUEST = -32600;
export const METHOD_NOT_FOUND = -32601;
export const INVALID_PARAMS = -32602;
export const INTERNAL_ERROR = -32603;
/** MCP 2025-11-25: the request can succeed once the user has visited the pages that the error names. */
export const URLS_REQUIRED = -32042;

export const CANCELLED = "notifications/cancelled";

export function isRequest(message: Message): message is RequestMessage {
  return message.method !== undefined && message.id !== undefined;
}

/** Undefined for a notification or a response. */
export function requestIdOf(message: Message): RequestId | undefined {
  return isRequest(message) ? message.id : undefined;
}
