import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { PawlError } from "../common/errors.js";
import { type JsonObject, objectOf } from "../common/json.js";
import { isSameFile } from "../common/paths.js";
import { inspectWorkflow, type Workflow, WorkflowError } from "../workflow/index.js";
import { CLIENTS, type Client, type ClientName, entryNames } from "./clients.js";
import { ConfigEdits, parseConfig, withEntry, withoutEntry } from "./config-file.js";
import { directEntries } from "./direct-entries.js";
import { type Entry, entriesOf } from "./entries.js";
import { HOOK_SETUPS, hookCommand, pawlHooksIn, turnsHooksOff, withHooks } from "./hooks.js";

export interface InstallRequest {
  readonly clientName: ClientName;
  readonly workflowPath: string;
  /** The absolute path of pawl's own script. */
  readonly script: string;
  readonly env: Readonly<Record<string, string>>;
  /** The ledger that the user named: an absolute path, or a URL. */
  readonly ledger?: string;
  /** The ledger in use, named or not. It is left out when its URL holds a password. */
  readonly hooksLedger?: string;
}

/** A desktop app hands its servers little more than these. */
const ALWAYS_PASSED = ["HOME", "PATH", "USER", "USERPROFILE", "APPDATA"];

/** What a client's settings need for a workflow. It throws if the workflow would not load there. */
export async function settingsFor(request: InstallRequest, entries: readonly Entry[] = []) {
  const { clientName, script, hooksLedger } = request;
  const client: Client = CLIENTS[clientName];
  const workflowPath = resolve(request.workflowPath);
  const workflow = await loadAsClientWould(request);
  const hookSetup = workflow.client && HOOK_SETUPS[clientName];
  const { name, earlier = {} } = hookSetup
    ? placeBesideOthers(workflow.name, entries, workflowPath)
    : placeFor(entryNames(workflow.name), entries, client.file());

  // A client gives its hooks and its servers different environments, and both must find the same ledger.
  const ledger = request.ledger ?? (hookSetup && hooksLedger);
  const args = [script, "serve", workflowPath, "--tools", client.view, ...(ledger ? ["--ledger", ledger] : [])];
  const env = { ...objectOf(earlier.env ?? earlier.environment), ...request.env };
  const launch = { command: process.execPath, args, env };
  const entry = { ...earlier, ...(client.entry?.(launch) ?? launch) };
  const owner = { workflowPath, server: name };
  return {
    workflow,
    name,
    entry,
    owner,
    hooks: hookSetup?.groups(hookCommand(script, clientName, owner, hooksLedger)),
  };
}

/** Adds the workflow to the client's settings. `direct` names the entries that go round the gate. */
export async function install(request: InstallRequest) {
  const { file, key } = CLIENTS[request.clientName];
  const edits = new ConfigEdits();
  const entriesNow = async () => entriesIn(parseConfig(await edits.read(file())), key);
  const entries = await entriesNow();
  const { workflow, name, entry, owner, hooks } = await settingsFor(request, entries);
  await edits.change(file(), (config) => withEntry(config, key, name, entry));

  const setup = HOOK_SETUPS[request.clientName];
  // Hooks that an earlier version of the file needed would now deny every call.
  if (setup && (hooks || (await edits.read(setup.file())).text.includes(owner.workflowPath))) {
    await edits.change(setup.file(), (settings) => withHooks(settings, owner, hooks ?? {}));
  }
  const backups = await edits.save();
  const settings = hooks && setup && (await edits.read(setup.file()));
  const others = settings ? pawlHooksIn(settings).filter(({ server }) => server !== name) : [];
  return {
    name,
    file: file(),
    backup: backups.get(file()) ?? null,
    enabled: (await entriesNow()).some((one) => one.name === name && one.isEnabled),
    direct: directEntries(entries, workflow),
    /** Whether the workflow has rules for the client's own tools, which this client can't be made to follow. */
    ungoverned: workflow.client !== undefined && !hooks,
    hooks: settings
      ? {
          file: settings.path,
          backup: backups.get(settings.path) ?? null,
          enabled: !turnsHooksOff(settings),
          needs: setup.needs,
          otherWorkflows: [...new Set(others.map(({ workflowPath }) => workflowPath))],
        }
      : null,
  };
}

/** Takes a workflow's entry and hooks out. It goes by the path alone, since the file may be broken or gone. */
export async function uninstall(clientName: ClientName, path: string) {
  const { file, key } = CLIENTS[clientName];
  const workflowPath = resolve(path);
  const edits = new ConfigEdits();
  const entries = entriesIn(parseConfig(await edits.read(file())), key);
  const removed = entries.filter((entry) => serves(entry, workflowPath)).map(({ name }) => name);
  for (const name of removed) await edits.change(file(), (config) => withoutEntry(config, key, name));

  const setup = HOOK_SETUPS[clientName];
  if (setup) await edits.change(setup.file(), (settings) => withHooks(settings, { workflowPath }, {}));
  const changed = [...(await edits.save())].map(([file, backup]) => ({ file, backup }));
  return {
    removed,
    changed,
    others: entries.flatMap((entry) => (!removed.includes(entry.name) && entry.serves) || []),
  };
}

const entriesIn = (config: JsonObject, key: string) => entriesOf(config[key], [config]);
const serves = (entry: Entry, path: string) => entry.serves !== undefined && isSameFile(entry.serves, path);

async function loadAsClientWould({ workflowPath, env }: InstallRequest): Promise<Workflow> {
  const passed = Object.fromEntries(ALWAYS_PASSED.map((name) => [name, process.env[name]]));
  const { workflow, diagnostics, render } = await inspectWorkflow(workflowPath, { env: { ...passed, ...env } });
  if (workflow) return workflow;
  const hint = "A client does not see your shell's variables. Give it to pawl install as --env NAME=VALUE.";
  const shown = diagnostics.map((found) => (found.code === "unset_env" ? { ...found, hint } : found));
  throw new WorkflowError(render(shown), shown);
}

interface Place {
  readonly name: string;
  readonly earlier?: JsonObject;
}

/** A workflow is often named after the server that it guards, whose own entry must not be lost. */
function placeFor(names: readonly string[], entries: readonly Entry[], path: string): Place {
  const own = entries.find(({ name, isPawl }) => isPawl && names.includes(name));
  if (own) return { name: own.name, earlier: own.written };
  const free = names.find((name) => !entries.some((entry) => entry.name === name));
  if (free) return { name: free };
  throw new PawlError("refused", `${path} already has other servers called "${names.join('" and "')}".`, {
    hint: "Change the workflow's name, or remove one of those entries.",
  });
}

/** Projects that began from one example have workflows of one name, and Codex lists the servers of all in one file. */
function placeBesideOthers(workflowName: string, entries: readonly Entry[], workflowPath: string): Place {
  const names = entryNames(workflowName);
  const hasMoved = ({ name, serves }: Entry) => names.includes(name) && serves !== undefined && !existsSync(serves);
  const own = entries.find((entry) => serves(entry, workflowPath)) ?? entries.find(hasMoved);
  if (own) return { name: own.name, earlier: own.written };
  for (let index = 0; ; index++) {
    const name = names[index] ?? `${names[0]}-${index + 1}`;
    if (!entries.some((entry) => entry.name === name)) return { name };
  }
}
