import type { Signal } from "../common/cancellation.js";
import { isJsonObject, type Json, type JsonObject } from "../common/json.js";
import type { ElicitationMode, LogLevel } from "../runs/index.js";

// MCP has two eras: sessions, which begin with `initialize`, and the stateless revisions from 2026-07-28 on.
// These types are what the rest of the server knows of either.

/** What a server tells a client about itself. */
export interface ServerDescription {
  readonly info: { readonly name: string; readonly title: string; readonly version: string };
  readonly instructions: string;
  readonly capabilities: JsonObject;
}

export interface ClientRequest {
  readonly method: string;
  readonly params: JsonObject;
  /** The name that the client gives itself. */
  readonly client: string | undefined;
  readonly signal: Signal;
  /** The way to put a form or a URL to the client's user, if the client shows either. */
  readonly forms: FormsByRequest | FormsByResult | undefined;
  /** Undefined when the client wants no log entries. Without a level, it gets those that a server sends unasked. */
  readonly logging: { readonly level?: LogLevel } | undefined;
  /** Whether the client sent it without waiting for the handshake, as a script does that pipes its requests in. */
  readonly isPiped?: boolean;
  /** Sends a notification about this request. One that can't be delivered is dropped. */
  notify(method: string, params: JsonObject): void;
}

/** In a session, a form is a request from the server, and the client's own request stays open meanwhile. */
export interface FormsByRequest {
  readonly by: "request";
  readonly modes: readonly ElicitationMode[];
  /** Resolves to undefined when the client can't be reached, answers with an error, or leaves. */
  ask(form: JsonObject, withdrawn: Signal): Promise<JsonObject | undefined>;
}

/** Without a session, a form is the request's result. The client repeats the request, with the answer and the state. */
export interface FormsByResult {
  readonly by: "result";
  readonly modes: readonly ElicitationMode[];
  /** The result that asks. `state` is signed, but the client can read it. */
  ask(formsByKey: Record<string, JsonObject>, state: JsonObject): Promise<object>;
  answerTo(key: string): { readonly action: string; readonly content?: unknown } | undefined;
  /** The state that came back, or undefined in a first round. */
  readState(): Promise<JsonObject | "invalid" | undefined>;
}

/** Thrown to answer a request with a JSON-RPC error. */
export class RequestError extends Error {
  constructor(
    readonly code: number,
    message: string,
    readonly data?: JsonObject,
  ) {
    super(message);
  }
}

export function metaOf(params: Json | undefined): JsonObject {
  return isJsonObject(params) && isJsonObject(params._meta) ? params._meta : {};
}

/** A stateless request names its revision itself, since no handshake has. */
export function namesRevision(params: Json | undefined): boolean {
  return "io.modelcontextprotocol/protocolVersion" in metaOf(params);
}
