// Loaded into a measured process with --import. SIGUSR2 then forces a full collection, and is answered by creating the
// file that COLLECTED names. Unlike gc(), the inspector's collection also compacts the heap and gives back its spare pages.
import { writeFileSync } from "node:fs";

process.on("SIGUSR2", async () => {
  const session = new (await import("node:inspector/promises")).Session();
  session.connect();
  // The first may only finish a collection that was under way, which keeps what has died since it began.
  await session.post("HeapProfiler.collectGarbage");
  await session.post("HeapProfiler.collectGarbage");
  setImmediate(() => {
    session.disconnect();
    writeFileSync(process.env.COLLECTED, "");
  });
});
