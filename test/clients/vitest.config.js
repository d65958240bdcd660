import { defineConfig } from "vitest/config";

export default defineConfig({
  cacheDir: "work/vite",
  test: {
    include: ["test/clients/*.slow.ts"],
    testTimeout: 5 * 60_000,
    reporters: "verbose",
    // Pawl holds a result only briefly, so a client that is starved of CPU can still miss the new list. Nothing else is retried.
    retry: { count: 2, condition: /^late list/ },
  },
});
