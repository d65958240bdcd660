import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import type { JSONRPCMessage } from "@modelcontextprotocol/sdk/types.js";
import type { Message } from "../../common/json-rpc.js";

export interface HttpTransportOptions {
  readonly url: string;
  readonly headers: Readonly<Record<string, string>>;
  /** Makes every request. The SDK follows a redirect only within the origin of `url`. */
  fetch(url: string | URL, init?: RequestInit): Promise<Response>;
  onMessage(message: Message): void;
  onError(error: Error): void;
}

/** What Pawl uses of the SDK's two HTTP transports. */
export interface HttpTransport {
  start(): Promise<void>;
  /** `onEventId` hears each event from which the stream of the answer could be resumed. */
  send(message: Message, onEventId?: (id: string) => void): Promise<void>;
  setProtocolVersion(version: string): void;
  close(): Promise<void>;
}

export function adapt(transport: Transport, { onMessage, onError }: HttpTransportOptions): HttpTransport {
  transport.onmessage = (message) => onMessage(message as Message);
  transport.onerror = onError;
  return {
    start: () => transport.start(),
    send: (message, onresumptiontoken) => transport.send(message as JSONRPCMessage, { onresumptiontoken }),
    setProtocolVersion: (version) => transport.setProtocolVersion?.(version),
    close: () => transport.close(),
  };
}
