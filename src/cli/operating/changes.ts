import { setTimeout as sleep } from "node:timers/promises";
import type { OperatorClient } from "../../operator/client.js";

/** A deadline that passes, or a process that dies, makes no event until someone looks at the run. */
const LOOK_EVERY_MS = 1000;

/** Yields whenever a run, or else the ledger, is worth another look: at once, after each event, and every second. */
export async function* changes(client: OperatorClient, run: string | undefined, signal: AbortSignal, until = Infinity) {
  let pause = new AbortController();
  const endPause = () => pause.abort();
  const listen = async () => {
    for await (const _ of client.follow({ run, signal, onState: endPause })) endPause();
  };
  // Whatever ends the stream fails the next look too, and is reported there.
  listen().then(endPause, endPause);
  while (!signal.aborted) {
    pause = new AbortController();
    yield;
    const leftMs = until - Date.now();
    if (leftMs <= 0) return;
    await sleep(Math.min(leftMs, LOOK_EVERY_MS), undefined, { signal: pause.signal }).catch(() => {});
  }
}
