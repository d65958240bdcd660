import { randomBytes } from "node:crypto";
import { CANCELLED, type Transport } from "../common/json-rpc.js";
import { namesRevision } from "./protocol.js";
import type { Service } from "./sdk/v2.js";

/** Serves the requests of revision 2026-07-28 that arrive on a lasting transport, such as stdio. */
export class StatelessRequests {
  /** Resolves once the SDK has been handed every message so far. Undefined until there is one. */
  delivered: Promise<void> | undefined;

  /** Make one once the session listens on the transport. After a handshake, every message is the session's. */
  constructor(transport: Transport, service: Service, hasHandshake: () => boolean) {
    const { onmessage, onclose } = transport;
    const channel: Transport = {
      start: async () => {},
      send: (message, options) => transport.send(message, options),
      close: () => transport.close(),
    };
    const load = async () =>
      (await import("./sdk/v2.js")).serveTransport(channel, service, randomBytes(32).toString("hex"));

    transport.onmessage = (message, extra) => {
      const isStateless = !hasHandshake() && message.method !== "initialize" && namesRevision(message.params);
      // A cancellation need not name a revision, so both eras hear it.
      if (isStateless || (this.delivered && message.method === CANCELLED)) {
        this.delivered = (this.delivered ?? load())
          .then(() => channel.onmessage?.(message))
          .catch((error) => transport.onerror?.(error));
      }
      if (!isStateless) onmessage?.(message, extra);
    };
    transport.onclose = () => {
      channel.onclose?.();
      onclose?.();
    };
  }
}
