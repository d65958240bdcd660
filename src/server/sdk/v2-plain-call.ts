// Recognises the commonest request and result of revision 2026-07-28, by the SDK's own schemas. It refuses nothing:
// whatever it does not recognise goes to the SDK's server, which knows the right error.

import type { IncomingHttpHeaders } from "node:http";
import {
  CLIENT_CAPABILITIES_META_KEY,
  CLIENT_INFO_META_KEY,
  isSpecType,
  LOG_LEVEL_META_KEY,
  PROTOCOL_VERSION_META_KEY,
  SERVER_INFO_META_KEY,
  specTypeSchemas,
} from "@modelcontextprotocol/server";
import { isJsonObject, type Json, type JsonObject } from "../../common/json.js";
import type { RequestId } from "../../common/json-rpc.js";
import { metaOf, type ServerDescription } from "../protocol.js";

const REVISION = "2026-07-28";
/** The start of a header's value that is encoded. */
const ENCODED = "=?";

/** The first round of a `tools/call` that is well formed, and whose headers agree with its body. */
export interface PlainCall {
  readonly id: RequestId;
  readonly params: JsonObject;
  /** Its `_meta`. */
  readonly envelope: JsonObject;
}

export function readPlainCall(headers: IncomingHttpHeaders, body: Json): PlainCall | undefined {
  if (!isJsonObject(body) || body.method !== "tools/call" || !isJsonObject(body.params)) return undefined;
  const { params } = body;
  const { name, arguments: args = {}, _meta, ...others } = params;
  const envelope = metaOf(params);
  const { [CLIENT_INFO_META_KEY]: client, [LOG_LEVEL_META_KEY]: level } = envelope;
  const isPlain =
    typeof name === "string" &&
    !name.startsWith(ENCODED) &&
    headers["mcp-name"] === name &&
    headers["mcp-method"] === body.method &&
    headers["mcp-protocol-version"] === REVISION &&
    envelope[PROTOCOL_VERSION_META_KEY] === REVISION &&
    Object.keys(others).length === 0 &&
    isJsonObject(args) &&
    // The SDK drops this key.
    !Object.hasOwn(args, "__proto__") &&
    !Object.hasOwn(envelope, "__proto__") &&
    isSpecType.JSONRPCRequest(body) &&
    isSpecType.ClientCapabilities(envelope[CLIENT_CAPABILITIES_META_KEY]) &&
    (client === undefined || isSpecType.Implementation(client)) &&
    (level === undefined || isSpecType.LoggingLevel(level));
  return isPlain ? { id: body.id as RequestId, params, envelope } : undefined;
}

/** A tool's result as it is sent. Undefined when it asks for input, is not valid, or already names a server. */
export function toPlainResult(given: object, server: ServerDescription["info"]): object | undefined {
  if ("resultType" in given || !("content" in given)) return undefined;
  const checked = specTypeSchemas.CallToolResult["~standard"].validate(given);
  if (checked.issues) return undefined;
  // The schema has made copies of both, so they may be changed.
  const result = checked.value;
  if (!result._meta || SERVER_INFO_META_KEY in result._meta) return undefined;
  result._meta[SERVER_INFO_META_KEY] = server;
  result.resultType = "complete";
  return result;
}
