import { createRequire } from "node:module";

let engine: typeof import("re2js") | undefined;

/** The regular expression engine that takes linear time. Most workflows have no patterns, and need not load it. */
export function re2(): typeof import("re2js").RE2JS {
  engine ??= createRequire(import.meta.url)("re2js") as typeof import("re2js");
  return engine.RE2JS;
}
