import { spawnSync } from "node:child_process";
import { existsSync, readFileSync, realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { messageOf, PawlError } from "../../common/errors.js";
import { lendPackages } from "./lend-packages.js";
import { readExports, type WorkflowModule } from "./read-exports.js";

/** Runs a workflow's TypeScript or JavaScript module, and returns its tools and hooks. */
export async function loadModule(path: string): Promise<WorkflowModule> {
  if (!existsSync(path)) {
    const hint = 'Give "module" as a path from the folder of the workflow file.';
    throw new PawlError("invalid_workflow", `The module ${path} does not exist.`, { hint });
  }
  const file = realpathSync(path);
  const { tsImport } = await import("tsx/esm/api");
  lendPackages(file);
  // By default tsx reads the working folder's settings, and a desktop app starts Pawl in any folder.
  const settings = join(dirname(file), "tsconfig.json");
  const options = { parentURL: import.meta.url, tsconfig: existsSync(settings) && settings };
  const exports = await tsImport(pathToFileURL(file).href, options).catch((cause) => {
    const message = `The module ${file}${placeOf(cause, file)} could not be loaded: ${messageOf(cause)}`;
    throw new PawlError("invalid_workflow", message, { hint: hintFor(cause, file), cause });
  });
  return readExports(exports, path);
}

/** `:line:column` or `:line` within `file`, where that can be told. */
function placeOf(error: unknown, file: string): string {
  const stack = (error instanceof Error && error.stack) || "";
  for (const name of [file, pathToFileURL(file).href]) {
    const place = stack.split(name)[1]?.match(/^(?:\?[^:\s]*)?(:\d+:\d+)/)?.[1];
    if (place) return place;
  }
  if (!(error instanceof SyntaxError) || !/\.m?js$/.test(file)) return "";
  // Node keeps the place of an ES module's syntax error to itself, unless it is asked to check the file.
  const check = spawnSync(process.execPath, ["--check", "--input-type=module"], { input: readFileSync(file) });
  return String(check.stderr).match(/^\[stdin\](:\d+)/)?.[1] ?? "";
}

function hintFor(error: unknown, file: string): string {
  const code = (error as NodeJS.ErrnoException | undefined)?.code;
  return code?.endsWith("MODULE_NOT_FOUND")
    ? `Correct the import, or run "npm install" for that package in ${dirname(file)}.`
    : "Pawl runs the module when it loads the workflow. Mend it, and try again.";
}
