import type { Command } from "commander";
import { printable } from "../../common/printable.js";
import type { QuotaQuery, QuotaSummary } from "../../operator/client.js";
import { localTime } from "../../terminal/style.js";
import { addCommand, type CommonOptions } from "../command.js";
import { withOperator } from "../operating/with-operator.js";
import { wholeNumber } from "../option-values.js";
import { print, printJson, printTable } from "../output.js";

export function register(program: Command): void {
  addCommand(program, "quotas", {
    summary: "show what is spent of each quota, the latest first",
    example: "pawl quotas --rule refunds",
  })
    .option("--workflow <name>", "only this workflow's")
    .option("--rule <name>", "only this rule's")
    .option("--limit <number>", "only the latest so many keys (default: 1000)", wholeNumber(1))
    .action(quotas);
}

function quotas(options: CommonOptions & QuotaQuery): Promise<void> {
  const { workflow, rule, limit } = options;
  const list = options.json ? printJson : printQuotas;
  return withOperator({ ...options, ifMissing: () => list([]) }, async (client) => {
    list(await client.quotas({ workflow, rule, limit }));
  });
}

function printQuotas(summaries: readonly QuotaSummary[]): void {
  const rows = summaries.map(({ workflow, rule, per, spent, max, left, within, lastSpentAt }) => [
    ...[workflow, rule, per || "-"].map((cell) => printable(cell)),
    String(spent),
    ...(max === null ? ["-", "-", "(rule gone)"] : [String(max), String(left), within ?? "for ever"]),
    localTime(lastSpentAt),
  ]);
  if (rows.length) printTable(rows, ["WORKFLOW", "RULE", "PER", "SPENT", "MAX", "LEFT", "WITHIN", "LAST SPENT"]);
  else print("Nothing is spent.");
}
