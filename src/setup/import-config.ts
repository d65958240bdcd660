import { existsSync } from "node:fs";
import { basename, dirname, resolve } from "node:path";
import { PawlError } from "../common/errors.js";
import type { JsonObject } from "../common/json.js";
import { defineWorkflow, type UpstreamTool, type Workflow, WorkflowError } from "../workflow/index.js";
import { CLIENTS } from "./clients.js";
import { parseConfig, readConfig } from "./config-file.js";
import { type Endpoint, type Entry, entriesOf, type Program } from "./entries.js";
import { importServer } from "./import-server.js";
import { Secrets } from "./secrets.js";
import { passingRedactor, survey } from "./survey.js";

/** A client's config, and those of its servers that a workflow could stand in front of. */
export interface Source {
  readonly path: string;
  readonly entries: readonly (Entry & { launch: Program | Endpoint })[];
}

export interface ImportedServer {
  readonly name: string;
  /** Its entry under `servers`. */
  readonly settings: JsonObject;
  readonly tools: readonly UpstreamTool[];
  /** The names of the tools that the user had turned off in the client. */
  readonly excluded: readonly string[];
}

export interface Imported {
  readonly servers: ImportedServer[];
  readonly skipped: { server: string; reason: string }[];
}

export async function readSource(path: string): Promise<Source> {
  const config = parseConfig(await readConfig(path));
  const keys = new Set(Object.values(CLIENTS).map(({ key }) => key));
  const entries = [...keys]
    .flatMap((key) => entriesOf(config, key))
    .flatMap(({ launch, ...entry }) => (launch && entry.isEnabled && !entry.isPawl ? [{ ...entry, launch }] : []));
  return { path, entries };
}

/** The first known client's config that lists a server. */
export async function findSource(): Promise<Source | undefined> {
  for (const { file } of Object.values(CLIENTS)) {
    const source = existsSync(file()) ? await readSource(file()) : undefined;
    if (source?.entries.length) return source;
  }
  return undefined;
}

/** Starts each server as a workflow in `directory` would, and lists its tools. */
export async function importConfig({ path, entries }: Source, directory: string): Promise<Imported> {
  const project = projectOf(path);
  const secrets = new Secrets();
  const loaded = new Map<string, { entry: Entry; settings: JsonObject; workflow: Workflow }>();
  const { servers, skipped }: Imported = { servers: [], skipped: [] };
  for (const entry of entries) {
    let name = entry.name.replaceAll(/[^\w-]+/g, "_") || "server";
    while (name === "local" || loaded.has(name)) name += "_2";
    try {
      const settings = await importServer(entry.launch, { name, project, secrets });
      // Loaded alone, so that an unset variable costs only the server that reads it.
      const env = { ...process.env, ...secrets.env };
      const workflow = defineWorkflow({ pawl: 1, name, servers: { [name]: settings } }, { directory, env });
      loaded.set(name, { entry, settings, workflow });
    } catch (error) {
      skipped.push({ server: name, reason: reasonOf(error) });
    }
  }

  const workflows = [...loaded.values()].map(({ workflow }) => workflow);
  const credentials = [...workflows.flatMap((workflow) => workflow.credentials), ...Object.values(secrets.env)];
  const all = Object.fromEntries(workflows.flatMap((workflow) => Object.entries(workflow.servers)));
  const catalog = await survey({ servers: all, localTools: {} }, passingRedactor({ credentials }));
  for (const [name, { entry, settings }] of loaded) {
    const listing = catalog.get(name);
    const listed = [...(listing?.tools.values() ?? [])];
    const tools = listed.filter((tool) => entry.allows(tool.name));
    const excluded = listed.map((tool) => tool.name).filter((tool) => !entry.allows(tool));
    if (listing?.fault === undefined) servers.push({ name, settings, tools, excluded });
    else skipped.push({ server: name, reason: listing.fault });
  }
  return { servers, skipped };
}

/** Most clients keep a project's config in a folder of their own within it. */
function projectOf(configPath: string): string {
  const folder = dirname(resolve(configPath));
  return /^\.(vscode|cursor|gemini|zed|codex)$/.test(basename(folder)) ? dirname(folder) : folder;
}

function reasonOf(error: unknown): string {
  if (error instanceof WorkflowError) return error.diagnostics.map(({ message }) => message).join("; ");
  if (error instanceof PawlError) return error.message;
  throw error;
}
