import type { Clock } from "../../../common/clock.js";
import { isJsonObject, type JsonObject } from "../../../common/json.js";
import { LATEST_SESSION_REVISION, SESSION_REVISIONS } from "../../../common/revisions.js";
import { isLessSevere, type LogLevel } from "../../caller.js";
import type { Peer } from "../peer.js";
import { withinTime } from "../time-limit.js";
import { CLIENT_INFO, type Protocol } from "./protocol.js";

const SET_LEVEL_MS = 500;

/** MCP up to 2025-11-25: a session begins with `initialize`, and the server sends requests of its own. */
export async function openSession(peer: Peer, capabilities: JsonObject, clock: Clock): Promise<Protocol> {
  const greeting = { protocolVersion: LATEST_SESSION_REVISION, capabilities, clientInfo: CLIENT_INFO };
  const welcome = await peer.request("initialize", greeting);
  const version = String(welcome.protocolVersion);
  if (!SESSION_REVISIONS.includes(version)) throw new Error(`It speaks MCP ${version}, which Pawl does not.`);
  peer.link.setProtocolVersion?.(version);
  await peer.notify("notifications/initialized");
  const hasLogging = isJsonObject(welcome.capabilities) && welcome.capabilities.logging !== undefined;
  let logLevel: LogLevel | undefined;
  return {
    welcome,
    async request({ method, params }, signal, work) {
      // Clients share the session, so its level only falls. Each client is sent no more than it asked for.
      const level = work?.caller?.logLevel;
      if (hasLogging && level && (!logLevel || isLessSevere(level, logLevel))) {
        logLevel = level;
        // The request need not fail for want of logs, nor wait long for a server that ignores this.
        await withinTime(clock, SET_LEVEL_MS, () => peer.request("logging/setLevel", { level })).catch(() => {});
      }
      return peer.request(method, params, signal);
    },
  };
}
