import { execFile } from "node:child_process";
import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { buildSync } from "esbuild";
import { expect, test } from "vitest";
import * as z from "zod";
import * as z3 from "zod/v3";
import { readExports } from "../../src/tools/local/read-exports.js";
import { inProject } from "../support/sandbox.js";
import { rig } from "./rig.js";

/** Loads modules in plain Node, from a bundle laid out as the installed package is. Vitest has a loader of its own. */
async function loadAll(context, files, others = {}) {
  const { path } = rig(context);
  for (const folder of ["pawl", "project"]) mkdirSync(path(folder));
  for (const folder of ["pawl", "project"])
    symlinkSync(inProject("node_modules"), path(`${folder}/node_modules`), "junction");
  const manifest = { name: "pawl-mcp", type: "module", exports: "./index.js" };
  writeFileSync(path("pawl/package.json"), JSON.stringify(manifest));
  const outfile = path("pawl/index.js");
  const contents = 'export * from "./load-module.js"; export * from "./define-tool.js";';
  const stdin = { contents, resolveDir: inProject("src/tools/local") };
  buildSync({ stdin, outfile, bundle: true, format: "esm", platform: "node", packages: "external" });
  for (const [name, source] of Object.entries({ ...others, ...files })) {
    mkdirSync(dirname(path(name)), { recursive: true });
    if (source) writeFileSync(path(name), source);
  }

  const script = `
    import { loadModule } from "${pathToFileURL(outfile)}";
    for (const file of process.argv.slice(1)) {
      const summary = await loadModule(file).then(
        ({ tools, hooks }) => ({ tools: Object.keys(tools), hooks: Object.keys(hooks), ran: tools.double?.run({ n: 2 }) }),
        ({ name, message, hint }) => ({ name, message, hint }),
      );
      console.log(JSON.stringify(summary));
    }`;
  const args = ["--input-type=module", "-e", script, ...Object.keys(files).map(path)];
  const { stdout } = await promisify(execFile)(process.execPath, args);
  return stdout
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
}

const DOUBLE = '{ description: "Doubles.", input: z.object({ n: z.number() }), run: ({ n }) => n * 2 }';

test.concurrent("a module outside any project borrows zod and pawl-mcp", async (context) => {
  const source = `\uFEFFimport { z } from "zod";\r
    import { defineTool } from "pawl-mcp";\r
    export const double: object = await defineTool(${DOUBLE});\r
    export function onEnter(event: { state: string }) {}`;
  expect(await loadAll(context, { "loose files/tools.ts": source })).toEqual([
    { tools: ["double"], hooks: ["onEnter"], ran: 4 },
  ]);
});

test.concurrent("a module in a CommonJS project loads as it is", async (context) => {
  const source = `const { z } = require("zod"); module.exports = { tools: { double: ${DOUBLE} }, onExit() {} };`;
  expect(await loadAll(context, { "project/tools.js": source })).toEqual([
    { tools: ["double"], hooks: ["onExit"], ran: 4 },
  ]);
});

test.concurrent("a project keeps the packages that it has, and borrows the others, however it imports them", async (context) => {
  const imports = (zod = "zod") => `import { z } from "${zod}"; import { defineTool } from "pawl-mcp";`;
  const requires = 'const { z } = require("zod"); const { defineTool } = require("pawl-mcp");';
  const esm = (zod) => `${imports(zod)} export const double = defineTool(${DOUBLE});`;
  const cjs = `${requires} exports.double = defineTool(${DOUBLE});`;
  const loaded = await loadAll(
    context,
    {
      "project/tools.ts": esm(),
      "project/tools.mjs": esm(),
      "project/tools.cjs": cjs,
      "project/flow/nested.ts": 'export { double } from "../lib/double.js";',
      "loose files/tools.js": cjs,
      "loose files/flow/nested.ts": 'export { double } from "../lib/double.js";',
      "zod 3/tools.ts": esm("zod/v4"),
      "zod 3/tools.mts": esm("zod/v4"),
      "own pawl/tools.ts": esm(),
      "own pawl/tools.cjs": cjs,
    },
    {
      "project/lib/double.ts": esm(),
      "loose files/lib/double.ts": esm(),
      "zod 3/node_modules/zod/package.json": '{"exports": "./index.js"}',
      "own pawl/node_modules/pawl-mcp/index.js": 'exports.defineTool = (tool) => ({ ...tool, run: () => "own" });',
    },
  );
  expect(loaded.map(({ ran, message }) => ran ?? message)).toEqual([4, 4, 4, 4, 4, 4, 4, 4, "own", "own"]);
});

test.concurrent("a module that fails to load is named with the place and the cause", async (context) => {
  const failure = (pattern, hint = "") => ({
    name: "PawlError",
    message: expect.stringMatching(pattern),
    hint: expect.stringContaining(hint),
  });
  const errors = await loadAll(context, {
    "loose files/syntax.ts": "export const a = 1;\nconst b = {;",
    "loose files/syntax.js": "export const a = 1;\nconst b = {;",
    "loose files/throws.ts": 'type A = 1;\n\nthrow new Error("No database.");',
    "loose files/imports.ts": 'import "not-installed";',
    "project/part.ts": 'import "zod/absent";',
    "loose files/absent.ts": undefined,
  });
  expect(errors).toEqual([
    failure(/syntax\.ts:2:\d+ .*Expected identifier/s),
    failure(/syntax\.js:2 .*Unexpected token/),
    failure(/throws\.ts:3:\d+ .*No database/),
    failure(/imports\.ts .*not-installed/, "npm install"),
    failure(/part\.ts.*absent/s),
    failure(/absent\.ts does not exist/, '"module"'),
  ]);
});

const tool = { description: "A tool.", input: z.object({}), run() {} };

test("tools are found by name, under tools and in the default export, and other exports are left alone", () => {
  const others = { RATE: 3, schema: z.object({}).describe("A schema."), database: { run() {} }, helper() {} };
  const exports = { a: tool, tools: { b: tool }, default: { run: tool, input: tool, tools: { c: tool } }, ...others };
  expect(Object.keys(readExports(exports, "m.ts").tools)).toEqual(["a", "b", "run", "input", "c"]);
});

test.for([
  [
    { a: { description: "A.", inputSchema: tool.input, handler() {} } },
    'unknown key "inputSchema"',
    "input: z.object(",
  ],
  [{ a: { ...tool, input: { n: z.number() } } }, '"input" made with z.object()', "input: z.object("],
  [{ a: { ...tool, input: z3.object({}) } }, 'zod 3. Import z from "zod/v4"', "input: z.object("],
  [{ a: { ...tool, effect: "readonly" } }, '"effect" other than', 'effect: "read"'],
  [{ tools: { a() {} } }, '"a" is not an object', "run:"],
  [{ tools: [tool] }, '"tools" is a list', "Name each tool"],
  [{ default: tool }, "has no name", "export const"],
  [{ a: tool, tools: { a: { ...tool } } }, 'two tools are named "a"', "Rename"],
  [{ onEnter: true }, "onEnter is not a function", "export function onEnter"],
])("a wrong shape gets an error that shows the right one (%#)", ([exports, message, hint]) => {
  expect(() => readExports(exports, "m.ts")).toThrow(
    expect.objectContaining({ message: expect.stringContaining(message), hint: expect.stringContaining(hint) }),
  );
});
