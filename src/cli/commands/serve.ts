import type { Command } from "commander";
import { LOCAL_OWNER, McpSession, serveStdio, type ViewChoice } from "../../server/index.js";
import { stdout } from "../../terminal/style.js";
import { loadWorkflow } from "../../workflow/index.js";
import { addCommand, type CommonOptions } from "../command.js";
import { limitHeapGrowth } from "../heap.js";
import { hosting } from "../hosting.js";
import { notEmpty } from "../option-values.js";
import { type StartOptions, startingVars, withStartOptions } from "../run-options.js";
import { viewOption } from "../view-option.js";

export function register(program: Command): void {
  const about = {
    summary: "serve a workflow to an MCP client, on stdio",
    example: "pawl serve workflow.yaml --run ticket-42",
  };
  withStartOptions(addCommand(program, "serve <workflow>", about))
    .option("--run <name>", "pin the newest run of this name, resuming or creating it", notEmpty)
    .addOption(viewOption())
    .option("--keep-structured", "leave structuredContent in a result that also has a briefing")
    .action(serve);
}

interface ServeOptions extends CommonOptions, StartOptions {
  readonly tools: ViewChoice;
  readonly keepStructured?: boolean;
}

async function serve(path: string, options: ServeOptions): Promise<void> {
  limitHeapGrowth();
  const workflow = await loadWorkflow(path);
  const { run: runName, goal, tools: view, keepStructured, ledger } = options;
  const vars = startingVars(workflow, options.var);
  await hosting(workflow, ledger, async (app) => {
    const hooks = workflow.client && (await import("../../hooks/host.js")).hostHooks(app, path, { ledger, vars });
    const chatOf = hooks?.chatOf;
    const session = new McpSession(app, { owner: LOCAL_OWNER, view, keepStructured, runName, goal, vars, chatOf });
    hooks?.listen(() => {
      session.followChat();
      return session.relisted();
    });
    return serveStdio(session, process.stdin, stdout);
  });
}
