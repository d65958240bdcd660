import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import type { Transport as SdkTransport } from "@modelcontextprotocol/sdk/shared/transport.js";
import {
  isInitializeRequest,
  JSONRPCMessageSchema,
  LATEST_PROTOCOL_VERSION,
  SUPPORTED_PROTOCOL_VERSIONS,
} from "@modelcontextprotocol/sdk/types.js";
import type { jsonSchemaValidator } from "@modelcontextprotocol/sdk/validation";
import type { Json } from "../../common/json.js";
import type { Message, Transport } from "../../common/json-rpc.js";
import { capabilityFor, type ElicitationMode, modesOf } from "../../runs/index.js";
import type { ServerDescription } from "../protocol.js";

export { isJsonContentType } from "@modelcontextprotocol/sdk/shared/mediaType.js";

/** The revisions that begin with `initialize`. */
export const SESSION_REVISIONS: readonly string[] = SUPPORTED_PROTOCOL_VERSIONS;

/** The SDK's server never sees an answer to check. Its own validator would build an Ajv for each session. */
const NO_VALIDATOR: jsonSchemaValidator = {
  getValidator: () => (data) => ({ valid: true, data: data as never, errorMessage: undefined }),
};

/** What a client says of itself in `initialize`. */
export interface ClientInfo {
  readonly name: string;
  readonly modes: readonly ElicitationMode[];
}

export interface Handshake {
  /** Undefined until `initialize` has been read. */
  client(): ClientInfo | undefined;
  /** Starts the transport. Its `onmessage` and `onclose` are set by the time this returns. */
  connect(transport: Transport): Promise<void>;
}

/** Answers a session's `initialize` and `ping`, and any other request that reaches it with "Method not found". */
export function createHandshake(
  { info, instructions, capabilities }: ServerDescription,
  onClose: () => void,
): Handshake {
  const server = new Server(info, { capabilities, instructions, jsonSchemaValidator: NO_VALIDATOR });
  server.onclose = onClose;
  return {
    client() {
      const name = server.getClientVersion()?.name;
      if (name === undefined) return undefined;
      return { name, modes: modesOf(server.getClientCapabilities()?.elicitation) };
    },
    connect: (transport) => server.connect(transport as SdkTransport),
  };
}

/** Undefined for what is not a JSON-RPC 2.0 message. */
export function parseMessage(value: Json): Message | undefined {
  return JSONRPCMessageSchema.safeParse(value).data as Message | undefined;
}

/** Undefined for what is not a well-formed `initialize`. */
export function readInitialize(message: Message | undefined): ClientInfo | undefined {
  if (!isInitializeRequest(message)) return undefined;
  const { clientInfo, capabilities } = message.params;
  return { name: clientInfo.name, modes: modesOf(capabilities.elicitation) };
}

export function initializeRequest(id: string, { name, modes }: ClientInfo): Message {
  const params = {
    protocolVersion: LATEST_PROTOCOL_VERSION,
    capabilities: capabilityFor(modes),
    clientInfo: { name, version: "" },
  };
  return { jsonrpc: "2.0", id, method: "initialize", params };
}
