// Loaded into a measured process with --import and --expose-gc. SIGUSR2 then forces a full collection, and is answered
// by creating the file that COLLECTED names.
import { writeFileSync } from "node:fs";

process.on("SIGUSR2", () => {
  globalThis.gc();
  writeFileSync(process.env.COLLECTED, "");
});
