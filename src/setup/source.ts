import { existsSync } from "node:fs";
import { basename, dirname, resolve } from "node:path";
import { type JsonObject, objectOf } from "../common/json.js";
import { repositoryOf } from "../common/paths.js";
import { CLIENTS, geminiUserFile, knownConfigs, userConfigs } from "./clients.js";
import { parseConfig, readConfig } from "./config-file.js";
import { type Endpoint, type Entry, entriesOf, type Program } from "./entries.js";

/** A client's config, and those of its servers that a workflow could stand in front of. */
export interface Source {
  readonly path: string;
  /** The folder that the client starts the servers in. */
  readonly project: string;
  /** Whether the client fills in `$NAME` in the middle of a text, as Gemini CLI does. */
  readonly expandsBareNames: boolean;
  readonly entries: readonly (Entry & { launch: Program | Endpoint })[];
}

export async function readSource(path: string): Promise<Source> {
  const config = parseConfig(await readConfig(path));
  const isGemini = basename(dirname(resolve(path))) === ".gemini";
  const local = claudeProject(config);
  const settings = [config, local, ...(isGemini ? await geminiSettings() : [])];
  const entries = entriesOf({ ...serversIn(config), ...objectOf(local.mcpServers) }, settings).flatMap(
    ({ launch, ...entry }) => (launch && entry.isEnabled && !entry.isPawl ? [{ ...entry, launch }] : []),
  );
  const isUsers = config.projects !== undefined || userConfigs().includes(resolve(path));
  return { path, project: isUsers ? resolve() : projectOf(path), expandsBareNames: isGemini, entries };
}

/** The first known client's config that lists a server. */
export async function findSource(): Promise<Source | undefined> {
  for (const path of knownConfigs()) {
    const source = existsSync(path) ? await readSource(path) : undefined;
    if (source?.entries.length) return source;
  }
  return undefined;
}

/** VS Code's settings.json has them under `mcp`, and a Claude Code plugin's .mcp.json is a bare map of them. */
function serversIn(config: JsonObject): JsonObject {
  const keys = Object.values(CLIENTS).flatMap(({ key }) => (key === CLIENTS.opencode.key ? [] : key));
  const maps = [...keys.map((key) => config[key]), objectOf(config.mcp).servers, opencodeServers(config)];
  if (maps.some((map) => map !== undefined)) return Object.assign({}, ...maps.map(objectOf));
  // Other settings have a `command` too, such as a status line's.
  const isServer = ({ type = "stdio" }: JsonObject) => /stdio|sse|http/i.test(String(type));
  return Object.fromEntries(Object.entries(config).filter(([, value]) => isServer(objectOf(value))));
}

/** Other clients keep other things under `mcp`. opencode writes a variable as `{env:NAME}`. */
function opencodeServers({ mcp }: JsonObject): JsonObject | undefined {
  const isOpencode = Object.values(objectOf(mcp)).some((one) => /^(local|remote)$/.test(String(objectOf(one).type)));
  return isOpencode ? JSON.parse(JSON.stringify(mcp).replaceAll(/\{env:(\w+)\}/g, "$${$1}")) : undefined;
}

/** What ~/.claude.json says of the working folder. Claude Code files a repository under its root. */
function claudeProject({ projects }: JsonObject): JsonObject {
  const byFolder = new Map(Object.entries(objectOf(projects)).map(([folder, project]) => [resolve(folder), project]));
  const here = resolve();
  return objectOf(byFolder.get(repositoryOf(here) ?? here) ?? byFolder.get(here));
}

/** Gemini CLI applies the user's and the project's exclusions to the servers of both. */
async function geminiSettings(): Promise<JsonObject[]> {
  const read = async (path: string) => (existsSync(path) ? parseConfig(await readConfig(path)) : {});
  const switches = Object.entries(await read(geminiUserFile("mcp-server-enablement.json")));
  const excluded = switches.filter(([, state]) => objectOf(state).enabled === false).map(([name]) => name);
  return [await read(geminiUserFile("settings.json")), await read(CLIENTS.gemini.file()), { mcp: { excluded } }];
}

/** Most clients keep a project's config in a folder of their own within it. */
function projectOf(configPath: string): string {
  const folder = dirname(resolve(configPath));
  return /^\.(vscode|cursor|gemini|zed|codex)$/.test(basename(folder)) ? dirname(folder) : folder;
}
