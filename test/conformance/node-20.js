// The suite imports `globSync`, which Node has only from version 22, and uses it in no server scenario. Given to
// `node --import`, this file registers itself as a hook that lets the import succeed.
import fs from "node:fs";
import { register } from "node:module";
import { isMainThread } from "node:worker_threads";

const FS_WITH_GLOB = 'data:text/javascript,export * from "node:fs"; export const globSync = undefined;';

export function resolve(specifier, context, next) {
  const isSuite = specifier === "fs" && context.parentURL?.includes("/@modelcontextprotocol/conformance/");
  return next(isSuite ? FS_WITH_GLOB : specifier, context);
}

if (isMainThread && !fs.globSync) register(import.meta.url);
