// Which packages a file of the build imports, and whether an install will have them.
import { readFileSync } from "node:fs";
import { isBuiltin } from "node:module";

const { name: self, dependencies } = JSON.parse(readFileSync("package.json", "utf8"));
/** `pg` asks for it only when its `native` export is read, which Pawl never does. */
const NEVER_LOADED = ["pg-native"];
/** The bundler does not follow a `require` that the code makes for itself. */
const OWN_REQUIRE = /createRequire\d*\(import\.meta\.url\)(?:\.resolve)?\("([^"]+)"\)/g;

/** Throws unless each of `specifiers` can be resolved from an installed Pawl. In a clone, all would be. */
export function checkImports(file, specifiers) {
  for (const specifier of specifiers) {
    if (specifier.startsWith(".") || isBuiltin(specifier)) continue;
    const [name] = /^(@[^/]+\/)?[^/]+/.exec(specifier);
    if (name === self || name in dependencies || NEVER_LOADED.includes(name)) continue;
    throw new Error(`${file} imports ${name}, which an install lacks. Avoid that, or move it to "dependencies".`);
  }
}

/** Checks each of the `outputs` of an esbuild metafile. */
export function checkBundle(outputs) {
  for (const [file, { imports }] of Object.entries(outputs)) {
    const imported = imports.filter(({ external }) => external).map(({ path }) => path);
    const required = [...readFileSync(file, "utf8").matchAll(OWN_REQUIRE)].map(([, specifier]) => specifier);
    checkImports(file, [...imported, ...required]);
  }
}
