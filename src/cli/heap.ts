/** Once a flag is set, V8 takes no code cache that was made without it. By this time a launch has used and saved its own. */
const AFTER_LAUNCH_MS = 3000;

/**
 * For a process that serves calls. A long-lived Map holds on to the calls that were in it until V8's next full
 * collection, which would otherwise wait until the heap is four times what is live.
 */
export function limitHeapGrowth(): void {
  const limit = async () => (await import("node:v8")).setFlagsFromString("--heap-growing-percent=100");
  setTimeout(limit, AFTER_LAUNCH_MS).unref();
}
