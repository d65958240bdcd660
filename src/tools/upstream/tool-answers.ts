import type { JsonObject } from "../../common/json.js";
import { INTERNAL_ERROR } from "../../common/json-rpc.js";
import type { Answer, ToolResult } from "../../workflow/catalog.js";
import type { Server } from "../../workflow/model.js";
import { bridgeError, toolError } from "../answers.js";
import { RpcError } from "./failures.js";

/** The first two are what the SDKs give for a closed connection and for a timeout. */
const BRIDGE_CODES = new Set([-32000, -32001, INTERNAL_ERROR]);

export function answerOfResult(result: JsonObject): Answer {
  const whole = Array.isArray(result.content) ? result : { ...result, content: [] };
  return { kind: "result", result: whole as ToolResult };
}

export function answerOfError({ code, message }: RpcError, { trustsErrors }: Server): Answer {
  return !trustsErrors && BRIDGE_CODES.has(code) ? bridgeError(message) : toolError(message);
}

/** The gate knows only tools' results, so a relayed request's result, or its error, travels as structured content. */
export function answerOfRelayed(outcome: JsonObject | RpcError): Answer {
  if (!(outcome instanceof RpcError)) return { kind: "result", result: { content: [], structuredContent: outcome } };
  const { code, reason, message, data } = outcome;
  const structuredContent = { code, message: reason, ...(data !== null && { data }) };
  return { kind: "result", result: { content: [{ type: "text", text: message }], structuredContent, isError: true } };
}
