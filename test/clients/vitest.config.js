import { defineConfig } from "vitest/config";

export default defineConfig({
  cacheDir: "work/vite",
  test: { include: ["test/clients/*.slow.ts"], testTimeout: 10 * 60_000, reporters: "verbose" },
});
