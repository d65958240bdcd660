import { constants } from "node:os";

const STOP_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

type StopSignal = (typeof STOP_SIGNALS)[number];

/** Calls `listener`, in place of ending the process, each time that it is asked to stop. Returns what undoes that. */
export function onStopSignal(listener: (name: StopSignal) => void): () => void {
  for (const name of STOP_SIGNALS) process.on(name, listener);
  return () => {
    for (const name of STOP_SIGNALS) process.off(name, listener);
  };
}

/** Ends the process with the code that a shell reports for the signal. */
export function exitOn(name: StopSignal): never {
  process.exit(128 + constants.signals[name]);
}

/** Aborts when the process is asked to stop, which it then does in its own time. */
export function stopSignal(): AbortSignal {
  const stop = new AbortController();
  onStopSignal(() => stop.abort());
  // A second Ctrl-C is a person who will not wait. A write under way is then in doubt, and the next process says so.
  process.once("SIGINT", () => process.once("SIGINT", () => exitOn("SIGINT")));
  return stop.signal;
}
