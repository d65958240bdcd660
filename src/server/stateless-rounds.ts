import { createHash } from "node:crypto";
import { type JsonObject, nestsDeeperThan } from "../common/json.js";
import { INVALID_PARAMS } from "../common/json-rpc.js";
import { LIMITS } from "../common/limits.js";
import { requestKey } from "../states/index.js";
import type { ToolResult } from "../workflow/index.js";
import type { ToolCall } from "./connection.js";
import { type ClientRequest, type FormsByResult, RequestError } from "./protocol.js";
import type { Served } from "./served.js";

/** One round of a stateless client's call: the first, or a repeat that brings an answer. */
export interface Round {
  readonly served: Served;
  readonly owner: string;
  readonly request: ClientRequest;
  readonly forms: FormsByResult;
  readonly call: ToolCall;
  send(call: ToolCall): Promise<ToolResult>;
}

/** The result that asks. Its state has a hash of the caller and the call, so that it is good for no other. */
export function askInResult(round: Round, forms: Record<string, JsonObject>, state: JsonObject): Promise<object> {
  return round.forms.ask(forms, { ...state, request: hashOf(round) });
}

/** The state that `askInResult` was given, or undefined in a first round. */
export async function readState(round: Round): Promise<JsonObject | undefined> {
  const state = await round.forms.readState();
  if (state === undefined || (state !== "invalid" && state.request === hashOf(round))) return state;
  throw invalidState("The requestState is invalid, has expired or belongs to another call.");
}

export function invalidState(message: string): RequestError {
  return new RequestError(INVALID_PARAMS, message, { reason: "invalid_request_state" });
}

function hashOf({ owner, call: { tool, arguments: args = {} } }: Round): string {
  // Deeper arguments are refused by the gate, and one level is that of `pawl_call` itself.
  const key = nestsDeeperThan(args, LIMITS.argumentDepth + 1) ? "" : requestKey(tool, { owner, arguments: args });
  return createHash("sha256").update(key).digest("base64url");
}
