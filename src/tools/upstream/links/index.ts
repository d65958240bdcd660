import type { Server } from "../../../workflow/model.js";
import type { Authorizer } from "../../oauth/types.js";
import type { Surroundings } from "../../source.js";
import type { Link, LinkListener } from "./link.js";

/** Loads the code of the server's own transport, and no other. */
export async function loadLink(
  server: Server,
  surroundings: Surroundings,
  authorizer: Authorizer | undefined,
): Promise<(listener: LinkListener) => Link> {
  if (server.type === "stdio") {
    const { StdioLink } = await import("./stdio-link.js");
    return (listener) => new StdioLink(server, surroundings.maskText, listener);
  }
  const { HttpEndpoint } = await import("./http-endpoint.js");
  const Kind =
    server.type === "sse" ? (await import("./sse-link.js")).SseLink : (await import("./http-link.js")).HttpLink;
  return (listener) => new Kind(new HttpEndpoint(server, surroundings, authorizer), listener);
}
