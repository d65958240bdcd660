import { setTimeout as delay } from "node:timers/promises";

/** Returns a function that asks for `work` to be done. Requests that come while it is under way make one more round. */
export function coalesce(work: () => Promise<void>, { pauseMs }: { pauseMs: number }): () => void {
  let isAsked = false;
  let isWorking = false;
  const drain = async () => {
    isWorking = true;
    while (isAsked) {
      isAsked = false;
      await work();
      // Without a daemon a request never leaves the process, so only this pause lets keys and frames through.
      await delay(pauseMs);
    }
    isWorking = false;
  };
  return () => {
    isAsked = true;
    if (!isWorking) void drain();
  };
}
