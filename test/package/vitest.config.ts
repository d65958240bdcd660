import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/package/*.slow.ts"],
    testTimeout: 5 * 60_000,
    // An install may have to compile SQLite.
    hookTimeout: 30 * 60_000,
    expect: { poll: { timeout: 20_000 } },
  },
});
