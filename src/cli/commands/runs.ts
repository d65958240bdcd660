import { type Command, Option } from "commander";
import { printable } from "../../common/printable.js";
import { type RunQuery, type RunSummary, STATUSES, shortId } from "../../operator/client.js";
import { localTime, paintStatus } from "../../terminal/style.js";
import { addCommand, type CommonOptions } from "../command.js";
import { printRun, statesOf } from "../operating/print-run.js";
import { withOperator, withSubject } from "../operating/with-operator.js";
import { wholeNumber } from "../option-values.js";
import { print, printJson, printTable } from "../output.js";

export function register(program: Command): void {
  addCommand(program, "runs", { summary: "list the runs, newest first", example: "pawl runs --status waiting" })
    .option("--workflow <name>", "only this workflow's")
    .addOption(new Option("--status <status>", "only those with this status").choices(STATUSES))
    .option("--limit <number>", "only the newest so many", wholeNumber(1))
    .action(runs);
  addCommand(program, "show <run>", {
    summary: "show a run's states, variables and what it waits for",
    example: "pawl show ticket-42",
  }).action(show);
}

function runs(options: CommonOptions & RunQuery): Promise<void> {
  const { workflow, status, limit } = options;
  const list = options.json ? printJson : printRuns;
  return withOperator({ ...options, ifMissing: () => list([]) }, async (client) => {
    list(await client.runs({ workflow, status, limit }));
  });
}

function printRuns(summaries: readonly RunSummary[]): void {
  const rows = summaries.map((run) => [
    ...[shortId(run.id), run.name ?? "-", run.workflow].map((cell) => printable(cell)),
    paintStatus(printable(run.status)),
    localTime(run.updatedAt),
    statesOf(run),
  ]);
  if (rows.length) printTable(rows, ["RUN", "NAME", "WORKFLOW", "STATUS", "CHANGED", "STATE"]);
  else print("No runs.");
}

function show(run: string, options: CommonOptions): Promise<void> {
  return withSubject(run, options, async (client) => (options.json ? printJson : printRun)(await client.run(run)));
}
