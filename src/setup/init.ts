import { mkdir, writeFile } from "node:fs/promises";
import { basename, dirname, parse, resolve } from "node:path";
import { PawlError } from "../common/errors.js";
import { lockPathOf } from "../workflow/lock/index.js";
import type { ListServers } from "./fetch-catalog.js";
import { failToWrite, refuseUnlessNew } from "./files.js";
import { importConfig } from "./import-config.js";
import { lockWorkflow } from "./lock.js";
import { findSource, readSource } from "./source.js";
import { nameTools, openText, starterText } from "./starter.js";

interface InitOptions {
  readonly from: string | undefined;
  /** Writes the workflow's lock too. */
  readonly lock: boolean | undefined;
  /** Offers everything and gates nothing. */
  readonly open?: boolean;
  readonly listServers: ListServers;
}

/** Writes a first workflow for the servers in a client's config. It never replaces a file. */
export async function init(path: string, { from, lock, open, listServers }: InitOptions) {
  refuseUnlessNew(path, lock ? [lockPathOf(path)] : []);
  const source = from === undefined ? await findSource() : await readSource(from);
  if (source?.entries.length === 0) {
    const hint =
      "Name a config with an enabled server other than pawl. For a project in .claude.json, run this in its folder.";
    throw new PawlError("invalid_input", `${source.path} has no MCP servers.`, { hint });
  }

  // The servers start in this folder, so it is made first.
  const directory = dirname(resolve(path));
  await mkdir(directory, { recursive: true }).catch((cause) => failToWrite(path, cause));
  const name = nameFor(path);
  const {
    servers = [],
    skipped = [],
    env = {},
  } = source ? await importConfig(source, { name, directory, listServers }) : {};
  if (source && servers.length === 0) {
    const reasons = skipped.map(({ server, reason }) => `\n  ${server}: ${reason}`).join("");
    const hint = "Set the variables that they need, or start one by hand to see what it lacks.";
    throw new PawlError("refused", `No server of ${source.path} could be listed.${reasons}`, { hint });
  }

  const settings = Object.fromEntries(servers.map((server) => [server.name, server.settings]));
  const tools = nameTools(servers, { open });
  const text = (open ? openText : starterText)(name, servers, tools);
  await writeFile(path, text, { flag: "wx" }).catch((cause) => failToWrite(path, cause));
  const locked = lock ? await lockWorkflow(path, { listServers, env: { ...process.env, ...env } }) : undefined;
  const references = JSON.stringify(settings).matchAll(/\$\{(\w+)\}/g);
  const reads = [...tools.values()].filter(({ effect }) => effect === "read").length;
  return {
    file: path,
    from: source?.path ?? null,
    servers: Object.keys(settings),
    reads,
    writes: tools.size - reads,
    excluded: servers.flatMap(({ name, excluded }) => excluded.map((tool) => `${name}.${tool}`)),
    variables: [...new Set([...references].map(([, name]) => String(name)))],
    skipped,
    needsLogin: servers.filter(({ needsLogin }) => needsLogin).map(({ name }) => name),
    lock: locked?.file ?? null,
  };
}

/** A workflow is named after its file, or after its folder when the file's name says nothing. */
function nameFor(path: string): string {
  const { name, dir } = parse(resolve(path));
  return (name === "workflow" && basename(dir)) || name;
}
