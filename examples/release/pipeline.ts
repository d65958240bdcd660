// A made-up build system. A version that ends in -broken fails its tests, and one that ends in -slow never finishes them.
import { setTimeout as delay } from "node:timers/promises";
import { z } from "zod";

const version = z.string();

export const run_tests = {
  description: "Runs the tests on one platform.",
  input: z.object({ version, platform: z.string() }),
  effect: "read",
  async run(args: { version: string; platform: string }, { signal }: { signal: AbortSignal }) {
    await delay(args.version.endsWith("-slow") ? 3_600_000 : 100, undefined, { signal });
    if (args.version.endsWith("-broken") && args.platform === "windows") throw new Error("3 tests failed.");
    return { passed: true };
  },
};

export const audit = {
  description: "Counts the known vulnerabilities in the dependencies.",
  input: z.object({ version }),
  effect: "read",
  run: () => ({ vulnerabilities: 0 }),
};

export const post_to_chat = {
  description: "Posts a message to the team's chat, which here is the log.",
  input: z.object({ text: z.string() }),
  run: (args: { text: string }) => console.error(`#releases: ${args.text}`),
};

export const deploy = {
  description: "Puts a version live.",
  input: z.object({ version }),
  run: (args: { version: string }) => ({ live: args.version, previous: "1.0.0" }),
};
