import type { Command } from "commander";
import { printable } from "../../common/printable.js";
import { Connection, LOCAL_OWNER } from "../../server/index.js";
import type { OfferedTool } from "../../states/index.js";
import { paint } from "../../terminal/style.js";
import { loadWorkflow, propertiesOf } from "../../workflow/index.js";
import { addCommand, type CommonOptions } from "../command.js";
import { EXIT } from "../exit.js";
import { hosting } from "../hosting.js";
import { notEmpty } from "../option-values.js";
import { print, printJson, printTable } from "../output.js";

export function register(program: Command): void {
  addCommand(program, "tools <workflow>", {
    summary: "list the tools on offer",
    details: "It starts the workflow's servers to ask for their tools, but starts no run.",
    example: "pawl tools workflow.yaml --run ticket-42",
  })
    .option("--run <name>", "in the run of this name (default: at the start of a new one)", notEmpty)
    .action(tools);
}

async function tools(path: string, options: CommonOptions & { run?: string }): Promise<void> {
  const briefing = await hosting(await loadWorkflow(path), options.ledger, async ({ runs, listServers }) => {
    // A lock alone would not tell what is withheld.
    await listServers(undefined, { isLive: true });
    const connection = new Connection(runs, {
      view: "dynamic",
      runName: options.run,
      owner: LOCAL_OWNER,
      actor: "script",
    });
    return (await connection.peek()).briefing;
  });
  if (!briefing) {
    process.exitCode = EXIT.failed;
    return;
  }
  const { state, tools: offered, notes } = briefing;
  for (const note of notes) console.error(printable(note, { lines: true }));
  if (options.json) {
    printJson({
      state,
      tools: offered.map(({ name, description, inputSchema }) => ({ name, description, inputSchema })),
    });
    return;
  }
  print(`State: ${paint("bold", state.join(", "))}`);
  if (offered.length) printTable(offered.map(toRow), ["TOOL", "ARGUMENTS", "DESCRIPTION"]);
  else print("No tools are on offer.");
}

function toRow({ name, description, inputSchema }: OfferedTool): string[] {
  const names = propertiesOf(inputSchema);
  const [firstSentence = ""] = description.split(/(?<=\.)\s|\n/);
  return [name, names.join(", ") || "-", firstSentence].map((cell) => printable(cell));
}
