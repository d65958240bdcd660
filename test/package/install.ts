import { execFile, execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, realpathSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { promisify } from "node:util";
import { inProject } from "../support/sandbox.js";

const run = promisify(execFile);
const manifestOf = (folder) => JSON.parse(readFileSync(inProject(`${folder}/package.json`), "utf8"));

/** The Node at `path`. Its `env` makes it the one that `node` and `npm` mean. */
export function nodeAt(path) {
  const binary = realpathSync(path);
  const versions = JSON.parse(execFileSync(binary, ["-p", "JSON.stringify(process.versions)"], { encoding: "utf8" }));
  const env = { PATH: `${dirname(binary)}${delimiter}${process.env.PATH}` };
  return { binary, version: versions.node, abi: versions.modules, env };
}

/** Builds the package, and resolves to its tarball. */
export async function pack(folder) {
  await run(process.execPath, [process.env.npm_execpath, "pack", inProject(""), "--pack-destination", folder]);
  return join(folder, `pawl-mcp-${manifestOf(".").version}.tgz`);
}

/** Makes an empty project, and runs a plain `npm install` of `source` in it. */
export async function install(source, project, node) {
  mkdirSync(project);
  writeFileSync(join(project, "package.json"), JSON.stringify({ name: "stranger", private: true, type: "module" }));
  const addon = node.abi === process.versions.modules ? await lentAddon(project) : compiledAddon(node);
  const env = { ...process.env, ...node.env, ...addon };
  await run(node.binary, [process.env.npm_execpath, "install", source], { cwd: project, env });
}

/** Offers SQLite's installer this clone's addon as the prebuilt one that it would download, or else compile. */
async function lentAddon(folder) {
  const sqlite = "node_modules/better-sqlite3";
  const { platform, arch, versions } = process;
  const name = `better-sqlite3-v${manifestOf(sqlite).version}-node-v${versions.modules}-${platform}-${arch}.tar.gz`;
  await run("tar", ["-czf", join(folder, name), "-C", inProject(sqlite), "build/Release/better_sqlite3.node"]);
  return { npm_config_better_sqlite3_local_prebuilds: folder };
}

/** Has it compiled against the headers that came with this Node. Optimizing SQLite would take minutes. */
function compiledAddon({ binary }) {
  return {
    npm_config_build_from_source: "true",
    npm_config_nodedir: dirname(dirname(binary)),
    CFLAGS: "-O0",
    CXXFLAGS: "-O0",
    JOBS: "max",
  };
}
