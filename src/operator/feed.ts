import { setImmediate as yieldToOthers } from "node:timers/promises";
import { toLogEvent } from "./events.js";
import { HEARTBEAT_MS } from "./follow.js";
import type { RunRegistry } from "./run-registry.js";
import type { FeedItem } from "./types.js";

const EVENTS_PER_READ = 50;

interface Following {
  readonly after: number;
  readonly runId: string | undefined;
  readonly signal: AbortSignal;
}

/** Server-sent events. It reads the ledger only when it is asked for more, so a slow reader costs nothing. */
export async function* feed(
  { ledger, clock }: RunRegistry,
  { after, runId, signal }: Following,
): AsyncGenerator<string> {
  let position = after;
  let hasNews = true;
  let rouse = () => {};
  const notice = () => {
    hasNews = true;
    rouse();
  };
  const stopWatching = ledger.watch(notice);
  // A reader that leaves while a message waits for it never asks again, so `finally` alone would not do.
  const stop = () => {
    stopWatching();
    notice();
  };
  signal.addEventListener("abort", stop);
  try {
    yield message("ready", position, {});
    for (let beatAt = clock.now() + HEARTBEAT_MS; !signal.aborted; await yieldToOthers()) {
      hasNews = false;
      const page = await ledger.feedAfter(position, EVENTS_PER_READ);
      for (const stored of page) {
        position = stored.position;
        if (runId !== undefined && stored.runId !== runId) continue;
        yield message("event", position, { position, run: stored.runId, event: toLogEvent(stored) });
      }
      if (clock.now() >= beatAt) {
        yield message("heartbeat", position, {});
        beatAt = clock.now() + HEARTBEAT_MS;
      }
      if (hasNews || page.length === EVENTS_PER_READ) continue;
      const { promise, resolve } = deferred();
      rouse = resolve;
      await promise.finally(clock.after(beatAt - clock.now(), resolve));
    }
  } finally {
    signal.removeEventListener("abort", stop);
    stopWatching();
  }
}

function deferred() {
  let resolve = () => {};
  const promise = new Promise<void>((settle) => {
    resolve = settle;
  });
  return { promise, resolve };
}

function message(event: string, position: number, data: FeedItem | Record<string, never>): string {
  return `event: ${event}\nid: ${position}\ndata: ${JSON.stringify(data)}\n\n`;
}
