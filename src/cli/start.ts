#!/usr/bin/env node
import { createRequire } from "node:module";
import type * as Main from "./main.js";
import type * as QuickHook from "./quick-hook.js";

// A client runs a hook before each use of a tool. So the hook has a small bundle of its own, which is CommonJS because
// Node loads that, and its own modules through it, much sooner.
const [, , command, ...args] = process.argv;
const loadQuickHook = (): typeof QuickHook => createRequire(import.meta.url)("./quick-hook.cjs");
if (command !== "hook" || !loadQuickHook().tryHook(args)) {
  const { loadChunk, saveCacheIfMissing } = await import("./core-script.js");
  // A cache holds only the code that has run, so it is made by a real launch.
  if (command === "serve" && !args.includes("--help") && !args.includes("-h")) saveCacheIfMissing();
  await (loadChunk("main.js") as typeof Main).main();
}
