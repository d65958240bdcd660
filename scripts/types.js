// Writes the declarations that src/index.ts reaches. `tsc` would write one for every file of the program.
import { dirname, resolve } from "node:path";
import ts from "typescript";
import { checkImports } from "./packages.js";

const { config } = ts.readConfigFile("tsconfig.types.json", ts.sys.readFile);
const { fileNames, options } = ts.parseJsonConfigFileContent(config, ts.sys, resolve("."));
const program = ts.createProgram(fileNames, options);

const reached = new Set(fileNames.map((name) => resolve(name)));
// A set's loop also visits what is added during it.
for (const source of reached) {
  const { diagnostics } = program.emit(program.getSourceFile(source), (file, text) => {
    const specifiers = ts.preProcessFile(text).importedFiles.map(({ fileName }) => fileName);
    checkImports(file, specifiers);
    ts.sys.writeFile(file, text);
    for (const specifier of specifiers.filter((each) => each.startsWith("."))) {
      reached.add(resolve(dirname(source), specifier.replace(/\.js$/, ".ts")));
    }
  });
  if (diagnostics.length > 0) throw new Error(ts.formatDiagnostics(diagnostics, ts.createCompilerHost(options)));
}
