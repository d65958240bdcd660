import { existsSync } from "node:fs";
import Module, { createRequire, register } from "node:module";
import { dirname, join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";

const LENT = /^(zod|pawl-mcp)(\/|$)/;
/** The last is what an early zod 3 answers for `zod/v4`. */
const ABSENT = /MODULE_NOT_FOUND|ERR_PACKAGE_PATH_NOT_EXPORTED/;

/** Node runs resolve hooks in a thread of their own, from a module that the bundle can't hold, hence the text. */
const RESOLVE_HOOK = String.raw`
import { readFileSync } from "node:fs";

let pawl;
const looseFolders = [];

export function initialize(data) {
  pawl = data.pawl;
  if (data.looseFolder) looseFolders.push(data.looseFolder);
}

function isCommonJs(source) {
  return /\bmodule\.exports\b|\bexports\./.test(source) && !/^\s*(import|export)\b/m.test(source);
}

function isLooseModule(url) {
  if (!looseFolders.some((folder) => url.startsWith(folder)) || url.includes("/node_modules/")) return false;
  return /\.[jt]s(\?|$)/.test(url) && !isCommonJs(readFileSync(new URL(url), "utf8"));
}

export async function resolve(specifier, context, next) {
  try {
    const found = await next(specifier, context);
    return isLooseModule(found.url) ? { ...found, format: "module" } : found;
  } catch (error) {
    if (!${ABSENT}.test(error.code) || !${LENT}.test(specifier)) throw error;
    return next(specifier, { ...context, parentURL: pawl });
  }
}`;

/**
 * Lets the module at `path`, and the files that it imports, use Pawl's `zod` and `pawl-mcp` where they have none of
 * their own. Outside a project, its files are ES modules unless they are plainly CommonJS, so that they can
 * await at the top level.
 */
export function lendPackages(path: string): void {
  const looseFolder = hasOwnZod(path) ? undefined : new URL(".", pathToFileURL(path)).href;
  register(`data:text/javascript,${encodeURIComponent(RESOLVE_HOOK)}`, {
    data: { pawl: import.meta.url, looseFolder },
  });
  lendToRequire();
}

let isLentToRequire = false;

/** In a CommonJS project tsx compiles each `import` to a `require`, which no resolve hook sees on Node 20. */
function lendToRequire(): void {
  if (isLentToRequire) return;
  isLentToRequire = true;
  const { require: requireAs } = Module.prototype;
  const pawl = fileURLToPath(import.meta.url);
  Module.prototype.require = function (this: Module, specifier: string) {
    const isLent = LENT.test(specifier) && this.filename !== pawl && isAbsent(specifier, this.filename);
    return isLent ? createRequire(pawl)(specifier) : requireAs.call(this, specifier);
  };
}

function isAbsent(specifier: string, from: string): boolean {
  try {
    createRequire(from).resolve(specifier);
    return false;
  } catch (error) {
    return ABSENT.test(String((error as NodeJS.ErrnoException).code));
  }
}

function hasOwnZod(path: string): boolean {
  const folders = createRequire(path).resolve.paths("zod") ?? [];
  // The list ends with NODE_PATH and other global folders, which `import` ignores.
  return folders.some((folder) => path.startsWith(dirname(folder)) && existsSync(join(folder, "zod")));
}
