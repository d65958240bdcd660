import type { Command } from "commander";
import { type JsonObject, objectOf } from "../../common/json.js";
import { printable } from "../../common/printable.js";
import { Connection, LOCAL_OWNER } from "../../server/index.js";
import { paintOutcome } from "../../terminal/style.js";
import { loadWorkflow, type ToolResult } from "../../workflow/index.js";
import { addCommand, type CommonOptions } from "../command.js";
import { EXIT, exitCodeOf } from "../exit.js";
import { hosting } from "../hosting.js";
import { readJsonArgument } from "../json-argument.js";
import { notEmpty } from "../option-values.js";
import { print, printJson } from "../output.js";
import { type StartOptions, startingVars, withStartOptions } from "../run-options.js";

export function register(program: Command): void {
  const about = {
    summary: "make one gated call, as a script would",
    details:
      "It waits for a slow server or tool, but not for a person: a call that needs approval exits with 3. Make the same " +
      "call again once it is approved.",
    example: `pawl call workflow.yaml verify_email '{"email": "ada@example.com"}' --run ticket-42`,
  };
  withStartOptions(addCommand(program, "call <workflow> <tool> [json]", about))
    .requiredOption("--run <name>", "the run, which is created if there is none of this name", notEmpty)
    .action(call);
}

async function call(path: string, tool: string, json: string | undefined, options: CommonOptions & StartOptions) {
  const workflow = await loadWorkflow(path);
  const start = { runName: options.run, goal: options.goal, vars: startingVars(workflow, options.var) };
  const args = (await readJsonArgument(json)) ?? {};
  const result = await hosting(workflow, options.ledger, ({ runs }) => {
    const connection = new Connection(runs, {
      ...start,
      view: "dynamic",
      keepStructured: true,
      owner: LOCAL_OWNER,
      actor: "script",
    });
    return connection.callTool({ tool, arguments: args, answerWithinMs: Infinity });
  });
  if (!result) {
    console.error("Stopped. A write that was sent is recorded, and the same call made again gets its result.");
    process.exitCode = EXIT.failed;
    return;
  }

  const told = objectOf(result._meta?.pawl);
  const ending = { outcome: String(told.outcome), code: told.code?.toString() };
  process.exitCode = exitCodeOf(ending);
  if (options.json) return printJson(result);
  if (ending.outcome !== "success") print(paintOutcome(ending));
  printContent(result);
  printCommands(told);
}

/** A reply is worded for a model, and so names no command of an operator's. */
function printCommands({ run, status, approval }: JsonObject): void {
  if (approval)
    print(`\nDecide with: pawl approve ${approval} (or pawl deny ${approval}). \`pawl approvals\` shows the call.`);
  if (status === "in_doubt") print(`\nSettle the write with: pawl resolve ${run} --done (or --not-done)`);
}

function printContent({ content }: ToolResult): void {
  const texts = content.map(({ type, text }) => (typeof text === "string" ? text : `[${type}: give --json to get it]`));
  print(printable(texts.join("\n\n"), { lines: true }));
}
