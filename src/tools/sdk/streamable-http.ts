import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { adapt, type HttpTransport, type HttpTransportOptions } from "./transport.js";

export interface StreamableTransport extends HttpTransport {
  hasSession(): boolean;
  endSession(): Promise<void>;
}

export function createStreamableTransport(options: HttpTransportOptions): StreamableTransport {
  const { url, headers, fetch } = options;
  const transport = new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers }, fetch });
  return {
    ...adapt(transport, options),
    hasSession: () => transport.sessionId !== undefined,
    endSession: () => transport.terminateSession(),
  };
}
