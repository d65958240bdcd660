// Moves the chunks that `pawl serve` starts with into one script, which src/cli/core-script.ts runs from a code cache.
import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { build } from "esbuild";

/** What a launch imports on demand. The script holds these and all that they import statically. */
const LAUNCH_MODULES = [
  "src/cli/main.ts",
  "src/cli/commands/serve.ts",
  "src/ledger/sqlite/store.ts",
  "src/tools/upstream/connection.ts",
  "src/tools/upstream/links/stdio-link.ts",
];

/** `outputs` is from the metafile of the split build, and `banner` is the line that begins each of its chunks. */
export async function buildCore(outputs, banner) {
  const paths = launchChunks(outputs);
  const names = paths.map((path) => basename(path));
  const contents = paths.flatMap((path) => Object.keys(outputs[path].inputs)).map((module) => `// ${module}`);
  const script = [
    ...contents,
    '(function (require, importMetaUrl, importModule) { "use strict"; const module = {};',
    await bundleChunks(names, banner),
    "return module.exports; })",
  ];
  writeFileSync("dist/core.cjs", toAscii(script.join("\n")));

  // The other chunks import these as before, and get the script's one copy of each.
  for (const path of paths) {
    const load = `export const { ${outputs[path].exports.join(", ")} } = loadChunk("${basename(path)}");`;
    writeFileSync(path, `import { loadChunk } from "./core-script.js";\n${load}\n`);
  }
}

/** Serves an example once, and keeps what V8 compiled for it. Where that fails, the first real launch does it. */
export function warmCodeCache() {
  const clientInfo = { name: "build", version: "1" };
  const input = [
    { method: "initialize", params: { protocolVersion: "2025-11-25", capabilities: {}, clientInfo } },
    { method: "tools/list" },
    { method: "tools/call", params: { name: "start_refund", arguments: {} } },
  ].map((request, id) => `${JSON.stringify({ jsonrpc: "2.0", id, ...request })}\n`);
  const home = mkdtempSync(join(tmpdir(), "pawl-build-"));
  // On a slow machine it is cut short, before src/cli/heap.ts sets a flag that no launch would have.
  const saveAtExit = `import { saveCache } from ${JSON.stringify(new URL("../dist/core-script.js", import.meta.url))};
    process.on("exit", (code) => code === 0 && saveCache());
    setTimeout(process.exit, 2900).unref();`;
  const preload = `--import=data:text/javascript,${encodeURIComponent(saveAtExit)}`;
  spawnSync(process.execPath, [preload, "dist/pawl.js", "serve", "examples/pronto/workflow.yaml"], {
    input: input.join(""),
    env: { PATH: process.env.PATH, PAWL_HOME: home },
    stdio: ["pipe", "ignore", "inherit"],
  });
  rmSync(home, { recursive: true, force: true });
}

function launchChunks(outputs) {
  const paths = new Set(Object.keys(outputs).filter((path) => LAUNCH_MODULES.includes(outputs[path].entryPoint)));
  // A set's loop also visits what is added during it.
  for (const path of paths) {
    for (const { path: imported, kind, external } of outputs[path].imports) {
      if (kind === "import-statement" && !external) paths.add(imported);
    }
  }
  return [...paths];
}

/** Code that sets `module.exports` to a function for each chunk, which evaluates it once and returns its exports. */
async function bundleChunks(names, banner) {
  // A script that comes from a cache can't call import(), so it is given a function that does.
  const redirect = (call, specifier) => (names.includes(basename(specifier)) ? call : `importModule("${specifier}")`);
  const readChunk = ({ path }) => {
    const code = readFileSync(path, "utf8").replace(banner, "");
    if (code.includes("= __esm({")) throw new Error(`${path} sets its exports late, and importers would not see them.`);
    return { contents: code.replaceAll(/\bimport\("([^"]+)"\)/g, redirect) };
  };
  const table = names.map((name) => `"${name}": () => require("./${name}")`);
  const { outputFiles } = await build({
    stdin: { contents: `module.exports = { ${table.join(", ")} };`, resolveDir: "dist" },
    write: false,
    bundle: true,
    packages: "external",
    format: "cjs",
    platform: "node",
    target: "node20.19",
    define: { "import.meta.url": "importMetaUrl" },
    // Names and short lines are kept, for stack traces.
    minifyWhitespace: true,
    lineLimit: 120,
    plugins: [{ name: "chunks", setup: ({ onLoad }) => onLoad({ filter: /\.js$/ }, readChunk) }],
    logLevel: "warning",
  });
  return outputFiles[0].text;
}

/** esbuild leaves regular expressions as written, and one such character makes V8 hold two bytes for each of the rest. */
function toAscii(code) {
  return code.replaceAll(/[\u0080-\uffff]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
}
