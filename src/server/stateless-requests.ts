import { randomBytes } from "node:crypto";
import { CANCELLED, type Message, type Transport } from "../common/json-rpc.js";
import { namesRevision } from "./protocol.js";
import { LISTEN, type Listening } from "./relayed/index.js";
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

    const listening = new Map<unknown, Listening>();
    const stopListening = (id: unknown) => {
      listening.get(id)?.stop();
      listening.delete(id);
    };
    // The SDK acknowledges a subscription and ends it. Its notifications come from the gate.
    const deliver = async (message: Message) => {
      const { id, method, params = {} } = message;
      if (method === CANCELLED) stopListening(params.requestId);
      if (method !== LISTEN || id === undefined) return channel.onmessage?.(message);
      stopListening(id);
      const _meta = { "io.modelcontextprotocol/subscriptionId": id };
      const started = await service.listen(params, (method, details) => {
        if (listening.has(id))
          transport.send({ jsonrpc: "2.0", method, params: { ...details, _meta } }).catch(() => {});
      });
      listening.set(id, started);
      channel.onmessage?.({ ...message, params: started.params });
    };

    transport.onmessage = (message, extra) => {
      const isStateless = !hasHandshake() && message.method !== "initialize" && namesRevision(message.params);
      // A cancellation need not name a revision, so both eras hear it.
      if (isStateless || (this.delivered && message.method === CANCELLED)) {
        this.delivered = (this.delivered ?? load())
          .then(() => deliver(message))
          .catch((error) => transport.onerror?.(error));
      }
      if (!isStateless) onmessage?.(message, extra);
    };
    transport.onclose = () => {
      void this.delivered?.then(() => [...listening.keys()].forEach(stopListening));
      channel.onclose?.();
      onclose?.();
    };
  }
}
