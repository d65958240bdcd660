import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { PawlError } from "../common/errors.js";
import { isJsonObject, type JsonObject } from "../common/json.js";
import { inspectWorkflow, type Workflow, WorkflowError } from "../workflow/index.js";
import { type Client, entryNames } from "./clients.js";
import { parseConfig, readConfig, saveConfig, withEntry } from "./config-file.js";
import { directEntries } from "./direct-entries.js";
import { type Entry, entriesOf } from "./entries.js";

export interface InstallRequest {
  readonly client: Client;
  readonly workflowPath: string;
  /** The absolute path of pawl's own script. */
  readonly script: string;
  readonly env: Readonly<Record<string, string>>;
  /** An absolute path, or a URL. */
  readonly ledger?: string;
}

/** A desktop app hands its servers little more than these. */
const ALWAYS_PASSED = ["HOME", "PATH", "USER", "USERPROFILE", "APPDATA"];

/** The entry that makes a client start a workflow. It throws if the workflow would not load there. */
export async function entryFor(request: InstallRequest) {
  const { client, workflowPath, script, env, ledger } = request;
  const workflow = await loadAsClientWould(request);
  const args = [script, "serve", resolve(workflowPath), "--tools", client.view];
  if (ledger) args.push("--ledger", ledger);
  const entry = { ...client.extra, command: process.execPath, args, env };
  return { workflow, entry, name: entryNames(workflow.name)[0] };
}

/** Adds the workflow to the client's config. `direct` names the entries that go round the gate. */
export async function install(request: InstallRequest) {
  const { client } = request;
  const { workflow, entry } = await entryFor(request);
  const path = client.file();
  const file = existsSync(path) ? await readConfig(path) : { path, text: "" };
  const entriesIn = (config: JsonObject) => entriesOf(config[client.key], [config]);
  const entries = entriesIn(parseConfig(file));
  const { name, earlier = {} } = placeFor(entryNames(workflow.name), entries, path);
  const env = { ...(isJsonObject(earlier.env) && earlier.env), ...entry.env };
  const text = withEntry(file, client.key, name, { ...earlier, ...entry, env });
  const backup = text === file.text ? null : await saveConfig({ path, text });
  const enabled = entriesIn(parseConfig({ path, text })).some((one) => one.name === name && one.isEnabled);
  return { name, file: path, backup, enabled, direct: directEntries(entries, workflow) };
}

async function loadAsClientWould({ workflowPath, env }: InstallRequest): Promise<Workflow> {
  const passed = Object.fromEntries(ALWAYS_PASSED.map((name) => [name, process.env[name]]));
  const { workflow, diagnostics, render } = await inspectWorkflow(workflowPath, { env: { ...passed, ...env } });
  if (workflow) return workflow;
  const hint = "A client does not see your shell's variables. Give it to pawl install as --env NAME=VALUE.";
  const shown = diagnostics.map((found) => (found.code === "unset_env" ? { ...found, hint } : found));
  throw new WorkflowError(render(shown), shown);
}

/** A workflow is often named after the server that it guards, whose own entry must not be lost. */
function placeFor(
  names: readonly string[],
  entries: readonly Entry[],
  path: string,
): { name: string; earlier?: JsonObject } {
  const own = entries.find(({ name, isPawl }) => isPawl && names.includes(name));
  if (own) return { name: own.name, earlier: own.written };
  const free = names.find((name) => !entries.some((entry) => entry.name === name));
  if (free) return { name: free };
  throw new PawlError("refused", `${path} already has other servers called "${names.join('" and "')}".`, {
    hint: "Change the workflow's name, or remove one of those entries.",
  });
}
