import type { Json, JsonObject } from "../common/json.js";

export type RequestId = string | number;

/** A JSON-RPC request, notification or response. Of one from a server, only `jsonrpc` has been checked. */
export interface Message {
  readonly jsonrpc: "2.0";
  readonly id?: RequestId;
  readonly method?: string;
  readonly params?: JsonObject;
  readonly result?: Json;
  readonly error?: Json;
}

export const METHOD_NOT_FOUND = -32601;
export const INTERNAL_ERROR = -32603;

/** Undefined for a notification or a response. */
export function requestIdOf({ method, id }: Message): RequestId | undefined {
  return method === undefined ? undefined : id;
}
