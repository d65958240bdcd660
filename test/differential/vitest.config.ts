import { defineConfig } from "vitest/config";

export default defineConfig({ test: { include: ["test/differential/*.slow.ts"], testTimeout: 180_000 } });
