import { SSEClientTransport } from "@modelcontextprotocol/sdk/client/sse.js";
import { adapt, type HttpTransport, type HttpTransportOptions } from "./transport.js";

export function createSseTransport(options: HttpTransportOptions): HttpTransport {
  const { url, headers, fetch } = options;
  return adapt(new SSEClientTransport(new URL(url), { requestInit: { headers }, fetch }), options);
}
