import { PawlError } from "../common/errors.js";
import type { JsonObject } from "../common/json.js";
import { mayUseOAuth } from "../tools/index.js";
import { defineWorkflow, type Listing, type Server, type UpstreamTool, WorkflowError } from "../workflow/index.js";
import type { ListServers } from "./fetch-catalog.js";
import { importServer } from "./import-server.js";
import { standaloneRedactor } from "./redactor.js";
import { Secrets } from "./secrets.js";
import type { Source } from "./source.js";

const CHALLENGE_MS = 10_000;

export interface ImportedServer {
  readonly name: string;
  /** Its entry under `servers`. */
  readonly settings: JsonObject;
  readonly tools: readonly UpstreamTool[];
  readonly prompts: readonly string[];
  /** The names of the tools that the user had turned off in the client. */
  readonly excluded: readonly string[];
  /** It lists its tools only to someone who has signed in. */
  readonly needsLogin: boolean;
}

export interface Imported {
  readonly servers: ImportedServer[];
  readonly skipped: { server: string; reason: string }[];
  /** The secrets that were taken out of the settings, by the variable that stands for each. */
  readonly env: Readonly<Record<string, string>>;
}

/** The workflow that is to be written. */
export interface Target {
  readonly name: string;
  readonly directory: string;
  readonly listServers: ListServers;
}

type Outcome = ImportedServer | Imported["skipped"][number];

/** Starts each server as the target workflow would, and lists its tools. */
export async function importConfig(source: Source, target: Target): Promise<Imported> {
  const secrets = new Secrets();
  const names = new Set(["local"]);
  const attempts: (Outcome | Promise<Outcome>)[] = [];
  for (const entry of source.entries) {
    let name = entry.name.replaceAll(/[^\w-]+/g, "_") || "server";
    while (names.has(name)) name += "_2";
    names.add(name);
    const skip = (error: unknown) => ({ server: name, reason: reasonOf(error) });
    try {
      const settings = await importServer(entry.launch, { ...source, name, secrets });
      attempts.push(tryServer({ name, entry, settings, env: secrets.env }, target).catch(skip));
    } catch (error) {
      attempts.push(skip(error));
    }
  }
  const outcomes = await Promise.all(attempts);
  return {
    servers: outcomes.filter((outcome) => "settings" in outcome),
    skipped: outcomes.filter((outcome) => "reason" in outcome),
    env: secrets.env,
  };
}

interface Candidate extends Pick<ImportedServer, "name" | "settings">, Pick<Imported, "env"> {
  readonly entry: Source["entries"][number];
}

/** Each server is loaded alone, so that an unset variable costs only the server that reads it. */
async function tryServer(candidate: Candidate, target: Target): Promise<Outcome> {
  const { name, entry, settings, env } = candidate;
  const workflow = defineWorkflow(
    { pawl: 1, name: target.name, servers: { [name]: settings }, prompts: [`${name}.*`] },
    { directory: target.directory, env: { ...process.env, ...env } },
  );
  const redactor = standaloneRedactor({ credentials: [...workflow.credentials, ...Object.values(env)] });
  const { tools, prompts, fault }: Listing = (await target.listServers(workflow, redactor)).get(name) ?? {
    tools: new Map(),
  };
  if (fault === undefined || (await asksForLogin(workflow.servers[name]))) {
    return {
      name,
      settings,
      tools: [...tools.values()].filter((tool) => entry.allows(tool.name)),
      prompts: [...(prompts?.keys() ?? [])],
      excluded: [...tools.keys()].filter((tool) => !entry.allows(tool)),
      needsLogin: fault !== undefined,
    };
  }
  const maySpeakSse = "url" in entry.launch && !entry.launch.transport && !settings.type;
  const overSse = maySpeakSse && (await tryServer({ ...candidate, settings: { type: "sse", ...settings } }, target));
  return overSse && "settings" in overSse ? overSse : { server: name, reason: fault };
}

/** A 401 that does not name the Bearer scheme, to a request with headers, means a wrong key among those. */
async function asksForLogin(server: Server | undefined): Promise<boolean> {
  if (!server || !mayUseOAuth(server)) return false;
  const response = await fetch(server.url, {
    headers: { ...server.headers, accept: "application/json, text/event-stream", "content-type": "application/json" },
    ...(server.type === "http" && { method: "POST", body: JSON.stringify({ jsonrpc: "2.0", id: 0, method: "ping" }) }),
    redirect: "manual",
    signal: AbortSignal.timeout(CHALLENGE_MS),
  }).catch(() => undefined);
  await response?.body?.cancel();
  if (response?.status !== 401) return false;
  return /\bBearer\b/i.test(response.headers.get("www-authenticate") ?? "") || !Object.keys(server.headers).length;
}

function reasonOf(error: unknown): string {
  if (error instanceof WorkflowError) return error.diagnostics.map(({ message }) => message).join("; ");
  if (error instanceof PawlError) return error.message;
  throw error;
}
