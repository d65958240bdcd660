import { setTimeout as delay } from "node:timers/promises";
import { messageOf } from "../common/errors.js";

/** Does `work` now and after each pause, until `signal` aborts. A failure that lasts is reported once. */
export async function repeat(
  work: () => Promise<void>,
  { pauseMs, signal, onFailure }: { pauseMs: number; signal: AbortSignal; onFailure: (cause: string) => void },
): Promise<void> {
  let lastCause: string | undefined;
  while (!signal.aborted) {
    try {
      await work();
      lastCause = undefined;
    } catch (error) {
      if (!signal.aborted && messageOf(error) !== lastCause) onFailure(messageOf(error));
      lastCause = messageOf(error);
    }
    await delay(pauseMs, undefined, { signal }).catch(() => {});
  }
}
