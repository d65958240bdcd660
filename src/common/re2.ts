import { createRequire } from "node:module";

const load = createRequire(import.meta.url);

/** The regular expression engine that takes linear time. Most workflows have no patterns, and need not load it. */
export function re2(): typeof import("re2js").RE2JS {
  return (load("re2js") as typeof import("re2js")).RE2JS;
}
