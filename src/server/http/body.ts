import type { IncomingMessage } from "node:http";
import { messageOf } from "../../common/errors.js";
import { isJsonObject, type Json } from "../../common/json.js";
import { PARSE_ERROR } from "../../common/json-rpc.js";
import { formatMebibytes, LIMITS } from "../../common/limits.js";
import { isJsonContentType } from "../sdk/v1.js";
import { rpcRefusal } from "./refusal.js";

/** Arguments at their limit still fit, even as escaped JSON text inside `pawl_call`. */
const LONGEST_BODY_BYTES = LIMITS.argumentBytes * 2.5;
const utf8 = new TextDecoder();

/** The JSON that was posted, or the response that says why there is none. */
export async function readJson(request: IncomingMessage): Promise<Json | Response> {
  if (!isJsonContentType(request.headers["content-type"])) {
    return rpcRefusal(415, "Send the body with Content-Type: application/json.");
  }
  const bytes = Number(request.headers["content-length"]) > LONGEST_BODY_BYTES ? "too_large" : await readBytes(request);
  if (bytes === "cut_off") return rpcRefusal(400, "The body was cut off.");
  if (bytes === "too_large") {
    return rpcRefusal(413, `The body is too large. A request holds at most ${formatMebibytes(LONGEST_BODY_BYTES)}.`);
  }
  try {
    return JSON.parse(utf8.decode(bytes)) as Json;
  } catch (error) {
    return rpcRefusal(400, `The body is not JSON: ${messageOf(error)}`, { code: PARSE_ERROR });
  }
}

/** Leaves the request open when it is too large, so that the client can still be told. */
function readBytes(request: IncomingMessage): Promise<Buffer | "too_large" | "cut_off"> {
  return new Promise((resolve) => {
    const chunks: Buffer[] = [];
    let length = 0;
    const take = (chunk: Buffer) => {
      length += chunk.length;
      chunks.push(chunk);
      if (length <= LONGEST_BODY_BYTES) return;
      request.off("data", take);
      chunks.length = 0;
      resolve("too_large");
    };
    if (request.destroyed) resolve("cut_off");
    request.on("data", take);
    request.on("end", () => resolve(Buffer.concat(chunks)));
    request.on("close", () => resolve("cut_off"));
  });
}

/** MCP carries trace context in `_meta`, and an instrumented HTTP client in headers. `_meta` is the nearer parent. */
export function adoptTraceHeaders(message: Json, { headers: { traceparent, tracestate } }: IncomingMessage): void {
  if (!traceparent || !isJsonObject(message) || !isJsonObject(message.params)) return;
  const { _meta: meta = {} } = message.params;
  if (!isJsonObject(meta) || meta.traceparent !== undefined) return;
  message.params._meta = { ...meta, traceparent, ...(tracestate && { tracestate }) };
}
