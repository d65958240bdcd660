import { fileURLToPath } from "node:url";
import { type Command, Option } from "commander";
import { tryCommand } from "../../app/try-command.js";
import { counted } from "../../common/counted.js";
import { printable } from "../../common/printable.js";
import { EXAMPLES, initExample } from "../../setup/example.js";
import { init } from "../../setup/init.js";
import { standaloneRedactor } from "../../setup/redactor.js";
import { loginAdvice } from "../../setup/starter.js";
import { loadWorkflow } from "../../workflow/index.js";
import { addCommand, type CommonOptions } from "../command.js";
import { listServers } from "../list-servers.js";
import { print, printJson, warn } from "../output.js";

interface Options extends CommonOptions {
  readonly from?: string;
  readonly lock?: boolean;
  readonly open?: boolean;
  readonly example?: string;
}

const LINES_OF_A_FAILURE = 20;

export function register(program: Command): void {
  addCommand(program, "init [file]", {
    summary: "write a first workflow for your MCP servers, or for a coding agent",
    arguments: { file: "where to write it (default: workflow.yaml); an existing file is never replaced" },
    example: "pawl init workflow.yaml --from .cursor/mcp.json",
  })
    .option("--from <config>", "a client's config (default: the first one found that lists a server)")
    .option("--lock", "also record the servers' tools, as pawl lock does")
    .option("--open", "offer everything and gate nothing, to record what an agent does")
    .addOption(
      new Option("--example <name>", "start from a workflow for a coding agent, fitted to the project in this folder")
        .choices(EXAMPLES)
        .conflicts(["from", "lock", "open"]),
    )
    .action((path: string = "workflow.yaml", options: Options) =>
      options.example ? startFromExample(path, options.example, options) : startFromConfig(path, options),
    );
}

async function startFromConfig(path: string, { from, lock, open, json, ledger }: Options): Promise<void> {
  const made = await init(path, {
    from,
    lock,
    open,
    listServers: (workflow, redactor, client) => listServers(workflow, { ...client, redactor, ledger }),
  });
  for (const { server, reason } of made.skipped) warn(`The server "${server}" is left out: ${reason}`);
  if (open && made.from) warn(permissionWarning(made.servers));
  if (json) return printJson(made);
  for (const line of reportOf(made, { open })) print(printable(line));
}

function reportOf(made: Awaited<ReturnType<typeof init>>, { open }: Pick<Options, "open">): string[] {
  const { file, servers, reads, writes, excluded, variables } = made;
  const offer = open
    ? `It offers ${counted(reads + writes, "tool")} and gates nothing.`
    : `Open reads: ${reads}. Writes behind an approval: ${writes}.`;
  return [
    made.from
      ? `Wrote ${file} for ${servers.join(", ")}, from ${made.from}. ${offer}`
      : `Wrote ${file} with no servers, since no client's config lists any. Add yours under servers.`,
    ...(excluded.length > 0 ? [`Left out, as they were in your client: ${excluded.join(", ")}`] : []),
    ...(variables.length > 0 ? [`It reads these from the environment, so set them: ${variables.join(", ")}`] : []),
    ...made.needsLogin.map((server) => loginAdvice(file, server)),
    ...(made.lock ? [`Wrote ${made.lock}. A tool that differs from it is withheld.`] : []),
    `Next: pawl check ${file}`,
    ...(made.lock ? [] : [`Then: pawl lock ${file}, so that a tool that changes is withheld`]),
    `Then: pawl install CLIENT ${file}${variables.map((name) => ` --env ${name}=…`).join("")}`,
    ...(open ? [`Later: add a rule, and see what it would have refused with pawl replay ${file} --since 7d`] : []),
  ];
}

function permissionWarning(servers: readonly string[]): string {
  return (
    `Your client's own permission rules name the old servers (${servers.join(", ")}). Behind Pawl their tools belong ` +
    "to one server with the workflow's name, so no rule that allows, asks for or denies one of them applies until you rewrite it."
  );
}

async function startFromExample(path: string, example: string, { json, ledger }: Options): Promise<void> {
  // The bundle's chunks all lie in dist/.
  const source = fileURLToPath(new URL(`../examples/${example}`, import.meta.url));
  const { testCommand, ...made } = await initExample(path, source);
  const say = (line: string) => json || print(printable(line, { lines: true }));
  say(`Wrote ${path}${made.scenarios ? `, and its scenarios in ${made.scenarios}` : ""}.`);

  const workflow = await loadWorkflow(path);
  if (testCommand) say(`Trying \`${testCommand}\` in the sandbox…`);
  else warn(`No known kind of project is in this folder. Set test_command and install_command in ${path}.`);
  const trial = testCommand ? await tryCommand(workflow, testCommand, standaloneRedactor(workflow), ledger) : null;
  if (trial?.exitCode === 0) say("The tests pass there.");
  else if (trial?.exitCode === null) warn(trial.output);
  else if (trial) {
    say(trial.output.trimEnd().split("\n").slice(-LINES_OF_A_FAILURE).join("\n"));
    warn(
      `The tests end with exit code ${trial.exitCode} in the sandbox. If they pass outside it, add the folders that ` +
        `they write to under scratch in ${path}, or give them what else they lack: see docs/coding-agents.md.`,
    );
  }
  if (json) return printJson({ ...made, example, trial });
  say(`Next: pawl install CLIENT ${path}, where CLIENT is claude-code, codex or gemini`);
}
