import type { Readable, Writable } from "node:stream";
import { setTimeout as delay } from "node:timers/promises";
import { ErrorCode } from "@modelcontextprotocol/sdk/types.js";
import { LIMITS } from "../common/limits.js";
import { LineTransport } from "../stdio/index.js";
import type { McpSession } from "./mcp.js";

/** Arguments at their limit still fit, even as escaped JSON text inside `pawl_call`. */
const LONGEST_LINE_BYTES = LIMITS.argumentBytes * 2.5;
/** How long the requests that came before the end of input may take. Writes that were sent are finished regardless. */
const GRACE_MS = 3000;

/** Serves a session on a pair of streams. Resolves when the input has ended. */
export async function serveStdio(session: McpSession, input: Readable, output: Writable): Promise<void> {
  await new Promise<void>((onEnd, reject) => {
    const refuseOversize = async (id: string | number | undefined, { hasMethod }: { hasMethod: boolean }) => {
      if (id === undefined || !hasMethod) return;
      const answer = await session.callTool({ tool: "(too large to read)", oversize: true }).then(
        (result) => ({ result }),
        () => ({ error: { code: ErrorCode.InvalidRequest, message: "The request is too large." } }),
      );
      await transport.send({ jsonrpc: "2.0", id, ...answer });
    };
    const transport = new LineTransport(input, output, {
      maxBytes: LONGEST_LINE_BYTES,
      onEnd,
      onOversize: refuseOversize,
    });
    session.connect(transport).catch(reject);
  });
  await Promise.race([session.leave(), delay(GRACE_MS, undefined, { ref: false })]);
}
