import { realpathSync } from "node:fs";
import { Argument, type Command } from "commander";
import { PawlError } from "../../common/errors.js";
import { printable } from "../../common/printable.js";
import { dataFolder, isPostgresUrl, resolveLocation } from "../../ledger/location.js";
import { CLIENTS, type Client, type ClientName } from "../../setup/clients.js";
import { withEntry } from "../../setup/config-file.js";
import { entryFor, type InstallRequest, install } from "../../setup/install.js";
import { addCommand, type CommonOptions, collect } from "../command.js";
import { print, printJson, warn } from "../output.js";

interface Options extends CommonOptions {
  readonly env?: readonly string[];
  readonly print?: boolean;
}

export function register(program: Command): void {
  addCommand(program, "install", {
    summary: "add a workflow to an MCP client's config",
    example: "pawl install claude-desktop workflow.yaml --env PROJECT=/home/me/app",
  })
    .addArgument(new Argument("<client>", "the client").choices(Object.keys(CLIENTS)))
    .argument("<workflow>", "the workflow file")
    .option("--env <name=value>", "a variable that the workflow reads; may be repeated", collect)
    .option("--print", "print the entry, and change nothing")
    .action(installCommand);
}

async function installCommand(clientName: ClientName, workflowPath: string, options: Options): Promise<void> {
  const client: Client = CLIENTS[clientName];
  const ledger = options.ledger && resolveLocation(options.ledger);
  const env = { ...ledgerPaths(options), ...Object.fromEntries((options.env ?? []).map(splitSetting)) };
  // These may hold secrets, so they are not stored unasked.
  for (const name of ledger ? ["PAWL_KEY"] : ["PAWL_LEDGER", "PAWL_KEY"]) {
    if (!process.env[name] || name in env) continue;
    warn(`${name} is set here, but the client may not see it, and must use the same ledger. Add --env ${name}=…`);
  }
  const request = { client, workflowPath, env, ledger, script: realpathSync(process.argv[1] ?? "") };
  if (options.print) return printEntry(request, options);

  const done = await install(request);
  for (const name of done.direct) {
    warn(`The entry "${name}" still reaches a gated server directly, so the agent can go round pawl. Remove it.`);
  }
  if (!done.enabled) warn(`Other settings in ${done.file} keep "${done.name}" turned off. Allow it there.`);
  if (options.json) return printJson(done);
  print(printable(`Installed "${done.name}" in ${done.file}. Restart ${clientName} to load it.`));
  if (done.backup) print(printable(`The file as it was: ${done.backup}`));
}

/** Approvals are given from this shell, so the client's pawl must find the same ledger. */
function ledgerPaths({ ledger }: Options): Record<string, string> {
  const { PAWL_HOME, PAWL_LEDGER } = process.env;
  return {
    ...(PAWL_HOME && { PAWL_HOME: dataFolder() }),
    ...(PAWL_LEDGER && !ledger && !isPostgresUrl(PAWL_LEDGER) && { PAWL_LEDGER: resolveLocation() }),
  };
}

async function printEntry(request: InstallRequest, { json }: Options): Promise<void> {
  const { file, key } = request.client;
  const { name, entry } = await entryFor(request);
  if (json) return printJson({ [key]: { [name]: entry } });
  const text = withEntry({ path: file(), text: "" }, key, name, entry);
  print(printable(text.trimEnd(), { lines: true }));
}

function splitSetting(setting: string): [string, string] {
  const [, name, value] = /^([A-Za-z_]\w*)=(.*)$/s.exec(setting) ?? [];
  if (name !== undefined && value !== undefined) return [name, value];
  throw new PawlError("invalid_input", "An --env is not of the form NAME=VALUE.", {
    hint: "Write --env PROJECT=/srv/app.",
  });
}
