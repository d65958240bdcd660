import { realpathSync } from "node:fs";
import { Argument, type Command } from "commander";
import { PawlError } from "../../common/errors.js";
import { printable } from "../../common/printable.js";
import { dataFolder, isPostgresUrl, resolveLocation } from "../../ledger/location.js";
import { CLIENTS, type ClientName } from "../../setup/clients.js";
import { withEntry } from "../../setup/config-file.js";
import { HOOK_SETUPS } from "../../setup/hooks.js";
import { type InstallRequest, install, settingsFor, uninstall } from "../../setup/install.js";
import { addCommand, type CommonOptions, collect } from "../command.js";
import { print, printJson, warn } from "../output.js";

interface Options extends CommonOptions {
  readonly env?: readonly string[];
  readonly print?: boolean;
}

export function register(program: Command): void {
  const clientArgument = new Argument("<client>", "the client").choices(Object.keys(CLIENTS));
  addCommand(program, "install", {
    summary: "add a workflow to an MCP client's config",
    details: "For a workflow with a server of type: client, it also adds the hooks that govern the client's own tools.",
    example: "pawl install claude-desktop workflow.yaml --env PROJECT=/home/me/app",
  })
    .addArgument(clientArgument)
    .argument("<workflow>", "the workflow file")
    .option("--env <name=value>", "a variable that the workflow reads; may be repeated", collect)
    .option("--print", "print the entry, and change nothing")
    .action(installCommand);
  addCommand(program, "uninstall", {
    summary: "take a workflow and its hooks out of a client's config",
    example: "pawl uninstall claude-code workflow.yaml",
  })
    .addArgument(clientArgument)
    .argument("<workflow>", "the workflow's path as it was installed; the file may be broken or gone")
    .action(uninstallCommand);
}

async function installCommand(clientName: ClientName, workflowPath: string, options: Options): Promise<void> {
  const ledger = options.ledger && resolveLocation(options.ledger);
  const env = { ...ledgerPaths(options), ...Object.fromEntries((options.env ?? []).map(splitSetting)) };
  // These may hold secrets, so they are not stored unasked.
  for (const name of ledger ? ["PAWL_KEY"] : ["PAWL_LEDGER", "PAWL_KEY"]) {
    if (!process.env[name] || name in env) continue;
    warn(`${name} is set here, but the client may not see it, and must use the same ledger. Add --env ${name}=…`);
  }
  const inUse = resolveLocation(ledger, { ...process.env, ...env });
  const hooksLedger = isPostgresUrl(inUse) && /\/\/[^/]*:.*@|password=/i.test(inUse) ? undefined : inUse;
  const request = { clientName, workflowPath, env, ledger, hooksLedger, script: realpathSync(process.argv[1] ?? "") };
  if (options.print) return printSettings(request, options);

  const done = await install(request);
  const { hooks } = done;
  for (const name of done.direct) {
    warn(`The entry "${name}" still reaches a gated server directly, so the agent can go round pawl. Remove it.`);
  }
  if (!done.enabled) warn(`Other settings in ${done.file} keep "${done.name}" turned off. Allow it there.`);
  if (done.ungoverned) warnOfOwnTools(clientName);
  if (hooks) warnOfHooks(hooks, request);
  if (options.json) return printJson(done);
  const lines = [
    `Installed "${done.name}" in ${done.file}. Restart ${clientName} to load it.`,
    done.backup && `The file as it was: ${done.backup}`,
    hooks && `Its hooks are in ${hooks.file}.`,
    hooks?.backup && hooks.backup !== done.backup && `The file as it was: ${hooks.backup}`,
    ...(hooks?.needs ?? []),
  ];
  for (const line of lines) if (line) print(printable(line));
}

function warnOfOwnTools(clientName: ClientName): void {
  const governed = Object.keys(HOOK_SETUPS).join(", ");
  warn(
    `${clientName}'s own tools are not governed: its shell and editor go round pawl. There are hooks for ${governed}.`,
  );
}

function warnOfHooks(
  { file, enabled, otherWorkflows }: { file: string; enabled: boolean; otherWorkflows: string[] },
  { clientName, hooksLedger, env }: InstallRequest,
): void {
  if (!enabled) warn(`${file} turns all hooks off, so the client's own tools are not governed. Turn them on there.`);
  for (const other of otherWorkflows) {
    warn(`The hooks of ${other} are there too, and a call must pass both. See pawl uninstall.`);
  }
  for (const name of [...(hooksLedger ? [] : ["PAWL_LEDGER"]), ...("PAWL_KEY" in env ? ["PAWL_KEY"] : [])]) {
    warn(`No secret is stored in a hook, so set ${name} wherever you start ${clientName}.`);
  }
}

async function uninstallCommand(clientName: ClientName, workflowPath: string, { json }: CommonOptions): Promise<void> {
  const done = await uninstall(clientName, workflowPath);
  if (json) return printJson(done);
  for (const { file, backup } of done.changed)
    print(printable(`Took it out of ${file}. The file as it was: ${backup}`));
  if (done.changed.length > 0) return print(`Restart ${clientName} for that to take effect.`);
  const others = done.others.length > 0 ? ` These are: ${done.others.join(", ")}` : "";
  print(printable(`${workflowPath} is not installed in ${CLIENTS[clientName].file()}.${others}`));
}

/** Approvals are given from this shell, so the client's pawl must find the same ledger. */
function ledgerPaths({ ledger }: Options): Record<string, string> {
  const { PAWL_HOME, PAWL_LEDGER } = process.env;
  return {
    ...(PAWL_HOME && { PAWL_HOME: dataFolder() }),
    ...(PAWL_LEDGER && !ledger && !isPostgresUrl(PAWL_LEDGER) && { PAWL_LEDGER: resolveLocation() }),
  };
}

async function printSettings(request: InstallRequest, { json }: Options): Promise<void> {
  const { clientName } = request;
  const { file, key } = CLIENTS[clientName];
  const { workflow, name, entry, hooks: groups } = await settingsFor(request);
  if (workflow.client && !groups) warnOfOwnTools(clientName);
  const hooks = groups && Object.fromEntries(Object.entries(groups).map(([event, group]) => [event, [group]]));
  if (hooks) warn(`The hooks belong in ${HOOK_SETUPS[clientName]?.file()}.`);
  if (json || (hooks && !file().endsWith(".toml"))) return printJson({ [key]: { [name]: entry }, hooks });
  print(printable(withEntry({ path: file(), text: "" }, key, name, entry).trimEnd(), { lines: true }));
  if (hooks) printJson({ hooks });
}

function splitSetting(setting: string): [string, string] {
  const [, name, value] = /^([A-Za-z_]\w*)=(.*)$/s.exec(setting) ?? [];
  if (name !== undefined && value !== undefined) return [name, value];
  throw new PawlError("invalid_input", "An --env is not of the form NAME=VALUE.", {
    hint: "Write --env PROJECT=/srv/app.",
  });
}
