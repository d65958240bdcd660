import type { JsonObject } from "../../../common/json.js";
import { LATEST_SESSION_VERSION, SESSION_VERSIONS } from "../../sdk/constants.js";
import type { Peer } from "../peer.js";
import { CLIENT_INFO, type Protocol } from "./protocol.js";

/** MCP up to 2025-11-25: a session begins with `initialize`, and the server sends requests of its own. */
export async function openSession(peer: Peer, capabilities: JsonObject): Promise<Protocol> {
  const greeting = { protocolVersion: LATEST_SESSION_VERSION, capabilities, clientInfo: CLIENT_INFO };
  const version = String((await peer.request("initialize", greeting)).protocolVersion);
  if (!SESSION_VERSIONS.includes(version)) throw new Error(`It speaks MCP ${version}, which Pawl does not.`);
  peer.link.setProtocolVersion?.(version);
  await peer.notify("notifications/initialized");
  return { request: ({ method, params }, signal) => peer.request(method, params, signal) };
}
