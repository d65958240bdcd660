import { JSONRPCMessageSchema } from "@modelcontextprotocol/sdk/types.js";
import type { Json } from "../../common/json.js";
import type { Message } from "../../common/json-rpc.js";

export { isJsonContentType } from "@modelcontextprotocol/sdk/shared/mediaType.js";

/** Undefined for what is not a JSON-RPC 2.0 message. */
export function parseMessage(value: Json): Message | undefined {
  return JSONRPCMessageSchema.safeParse(value).data as Message | undefined;
}
