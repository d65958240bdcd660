import type { Signal } from "../../../common/cancellation.js";
import type { JsonObject } from "../../../common/json.js";
import { VERSION } from "../../../common/version.js";
import type { Work } from "../relay.js";

export const CLIENT_INFO = { name: "pawl", version: VERSION };

export interface Request {
  readonly method: string;
  readonly params: JsonObject;
  /** The schema of the tool that is called, which may ask for some arguments in HTTP headers too. */
  readonly inputSchema?: JsonObject;
}

/** One generation of MCP, once the handshake is over. Both give the same results, whatever the method. */
export interface Protocol {
  /** The server's answer to the handshake, with its `capabilities` and `instructions`. */
  readonly welcome: JsonObject;
  /** Takes each notification that is not meant for the client of a request. */
  hear?(method: string, params: JsonObject): void;
  request(request: Request, signal: Signal, work: Work | undefined): Promise<JsonObject>;
}
