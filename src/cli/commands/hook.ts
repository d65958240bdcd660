import { Argument, type Command, Option } from "commander";
import { HOOK_CLIENTS, type HookClientName } from "../../hooks/clients/index.js";
import { addCommand, type CommonOptions } from "../command.js";
import { notEmpty } from "../option-values.js";
import { runHook } from "../quick-hook.js";

export function register(program: Command): void {
  const about = {
    summary: "judge one use of a coding client's own tools, as its hook",
    details:
      "It reads one event on stdin, and prints a denial, a briefing or nothing, in the client's form. `pawl install` " +
      "sets a client up to run it.",
    example: "pawl hook claude-code workflow.yaml < event.json",
  };
  addCommand(program, "hook", about)
    .addArgument(new Argument("<client>", "the client that runs the hook").choices(Object.keys(HOOK_CLIENTS)))
    .argument("<workflow>", "a workflow file with a server of type: client")
    .option("--server <name>", "the client's name for Pawl's MCP server (default: as pawl install names it)", notEmpty)
    .addOption(new Option("--worker").hideHelp())
    .action(hook);
}

interface HookOptions extends CommonOptions {
  readonly server?: string;
  readonly worker?: boolean;
}

async function hook(client: HookClientName, workflowPath: string, { ledger, server, worker }: HookOptions) {
  if (worker) return (await import("../hook-worker.js")).judgeForParent(workflowPath, ledger);
  return runHook(client, workflowPath, { ledger, server });
}
