import type { Readable, Writable } from "node:stream";
import { setTimeout as delay } from "node:timers/promises";
import { CANCELLED, INVALID_REQUEST, isRequest, type Transport } from "../common/json-rpc.js";
import { LIMITS } from "../common/limits.js";
import { LineTransport } from "../stdio/index.js";
import { Pacer } from "./pacer.js";
import type { McpSession } from "./session.js";

/** Arguments at their limit still fit, even as escaped JSON text inside `pawl_call`. */
const LONGEST_LINE_BYTES = LIMITS.argumentBytes * 2.5;
/** How long the requests that came before the end of input may take. Writes that were sent are finished regardless. */
const GRACE_MS = 3000;

/** Serves a session on a pair of streams. Resolves when the input has ended. */
export async function serveStdio(session: McpSession, input: Readable, output: Writable): Promise<void> {
  const pacer = new Pacer(() => output.writableLength);
  output.on("error", () => pacer.dropWaiting());
  await new Promise<void>((onEnd, reject) => {
    const refuseOversize = async (id: string | number | undefined, { hasMethod }: { hasMethod: boolean }) => {
      if (id === undefined || !hasMethod) return;
      const answer = await session.refuseOversize().then(
        (result) => ({ result }),
        () => ({ error: { code: INVALID_REQUEST, message: "The request is too large." } }),
      );
      await transport.send({ jsonrpc: "2.0", id, ...answer });
    };
    const transport = new LineTransport(input, output, {
      maxBytes: LONGEST_LINE_BYTES,
      onEnd,
      onOversize: refuseOversize,
    });
    session.connect(transport).catch(reject);
    paceRequests(transport, input, pacer);
  });
  while (pacer.waitingCount > 0) if (!(await makesProgress(pacer))) pacer.dropWaiting();
  await Promise.race([session.leave(), delay(GRACE_MS, undefined, { ref: false })]);
}

/** Answers and notifications pass the waiting requests, so a client that is behind can still cancel or decide. */
function paceRequests(transport: Transport, input: Readable, pacer: Pacer): void {
  const { onmessage } = transport;
  const send = transport.send.bind(transport);
  transport.onmessage = (message) => {
    if (isRequest(message)) {
      pacer.admit(message.id, message, () => onmessage?.(message));
      if (!pacer.isFull) return;
      input.pause();
      pacer.onProgress = () => pacer.isFull || input.resume();
    } else {
      if (message.method === CANCELLED) pacer.finish(message.params?.requestId);
      onmessage?.(message);
    }
  };
  transport.send = (message) => {
    const sent = send(message);
    if (message.method === undefined) pacer.finish(message.id);
    return sent;
  };
}

/** Resolves to whether a waiting request is started within the grace period. */
function makesProgress(pacer: Pacer): Promise<boolean> {
  const before = pacer.waitingCount;
  const progress = new Promise<boolean>((resolve) => {
    pacer.onProgress = () => pacer.waitingCount < before && resolve(true);
  });
  return Promise.race([progress, delay(GRACE_MS, false, { ref: false })]);
}
