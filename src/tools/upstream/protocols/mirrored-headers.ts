import { isJsonObject, type Json } from "../../../common/json.js";
import type { Request } from "./protocol.js";

const HEADER_NAME = /^[\w!#$%&'*+.^`|~-]+$/;
/** Visible ASCII, with spaces only inside. */
const PLAIN_VALUE = /^[!-~](?:[ -~]*[!-~])?$/;

/** The HTTP headers in which a stateless request repeats parts of its body, for proxies to route by. */
export function mirroredHeaders(version: string, { method, params, inputSchema }: Request): Record<string, string> {
  const name = params.name ?? params.uri;
  return {
    "mcp-protocol-version": version,
    "mcp-method": method,
    ...(typeof name === "string" && { "mcp-name": encode(name) }),
    ...Object.fromEntries(argumentHeaders(inputSchema, params.arguments)),
  };
}

/** The arguments that the schema marks with `x-mcp-header`, at any depth of `properties`. */
function* argumentHeaders(schema: Json | undefined, value: Json | undefined): Generator<[string, string]> {
  if (!isJsonObject(schema) || value === undefined || value === null) return;
  const { "x-mcp-header": header, properties } = schema;
  if (typeof value !== "object") {
    if (typeof header === "string" && HEADER_NAME.test(header)) yield [`mcp-param-${header}`, encode(String(value))];
  } else if (isJsonObject(value) && isJsonObject(properties)) {
    for (const [key, inner] of Object.entries(value)) yield* argumentHeaders(properties[key], inner);
  }
}

function encode(text: string): string {
  const looksEncoded = text.startsWith("=?base64?") && text.endsWith("?=");
  return PLAIN_VALUE.test(text) && !looksEncoded ? text : `=?base64?${Buffer.from(text).toString("base64")}?=`;
}
