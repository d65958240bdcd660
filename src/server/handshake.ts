import { isJsonObject, type JsonObject } from "../common/json.js";
import { INVALID_PARAMS, METHOD_NOT_FOUND, type Message, type RequestMessage } from "../common/json-rpc.js";
import { LATEST_SESSION_REVISION, SESSION_REVISIONS } from "../common/revisions.js";
import { capabilityFor, type ElicitationMode, modesOf } from "../runs/index.js";
import { RequestError, type ServerDescription } from "./protocol.js";

const MALFORMED = "initialize needs a protocolVersion, capabilities, and a clientInfo with a name and a version.";

/** What a client says of itself in `initialize`. */
export interface ClientInfo {
  readonly name: string;
  readonly modes: readonly ElicitationMode[];
}

/** Answers a session's `initialize` and `ping`. The SDK's server would build all of MCP's schemas at each launch. */
export class Handshake {
  /** Undefined until `initialize` has been answered. */
  client: ClientInfo | undefined;
  readonly #description: ServerDescription;

  constructor(description: ServerDescription) {
    this.#description = description;
  }

  /** Rejects any other request with "Method not found". */
  async answer(request: RequestMessage): Promise<JsonObject> {
    if (request.method === "ping") return {};
    if (request.method !== "initialize") throw new RequestError(METHOD_NOT_FOUND, "Method not found");
    const client = readInitialize(request);
    if (!client) throw new RequestError(INVALID_PARAMS, MALFORMED);
    // Requests that came in one piece with this one are read first, and so are known not to have waited for it.
    this.client = await Promise.resolve(client);
    const { info, instructions, capabilities } = this.#description;
    const wanted = SESSION_REVISIONS.find((revision) => revision === request.params?.protocolVersion);
    return { protocolVersion: wanted ?? LATEST_SESSION_REVISION, capabilities, serverInfo: info, instructions };
  }
}

/** Undefined for what is not a well-formed `initialize`. */
export function readInitialize(message: Message | undefined): ClientInfo | undefined {
  if (message?.method !== "initialize" || !isJsonObject(message.params)) return undefined;
  const { protocolVersion, capabilities, clientInfo } = message.params;
  if (typeof protocolVersion !== "string" || !isJsonObject(capabilities) || !isJsonObject(clientInfo)) return undefined;
  const { name, version } = clientInfo;
  if (typeof name !== "string" || typeof version !== "string") return undefined;
  const { elicitation } = capabilities;
  return elicitation === undefined || isJsonObject(elicitation) ? { name, modes: modesOf(elicitation) } : undefined;
}

export function initializeRequest(id: string, { name, modes }: ClientInfo): Message {
  const params = {
    protocolVersion: LATEST_SESSION_REVISION,
    capabilities: capabilityFor(modes),
    clientInfo: { name, version: "" },
  };
  return { jsonrpc: "2.0", id, method: "initialize", params };
}
