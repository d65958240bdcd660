import { type Command, Option } from "commander";
import { printable } from "../../common/printable.js";
import { type CallPage, type CallQuery, OUTCOMES, shortId } from "../../operator/client.js";
import { payload } from "../../operator/describe/line.js";
import { localTime, paintOutcome } from "../../terminal/style.js";
import { addCommand, type CommonOptions } from "../command.js";
import { withOperator } from "../operating/with-operator.js";
import { notEmpty, wholeNumber } from "../option-values.js";
import { print, printJson, printTable } from "../output.js";

export function register(program: Command): void {
  addCommand(program, "search [text...]", {
    summary: "find calls across runs, newest first",
    arguments: { text: "words that must all be in a call's tool, arguments, result or message, in any case" },
    example: "pawl search order 77 --tool refund --since 7d",
  })
    .option("--tool <name>", "only calls of this tool, by its offered name or as server.tool", notEmpty)
    .option("--rule <name>", "only those that this rule refused, or would have if it were not observed", notEmpty)
    .option("--caller <id|name>", "only this caller's", notEmpty)
    .addOption(new Option("--outcome <outcome>", "only those with this outcome").choices(OUTCOMES))
    .option("--workflow <name>", "only this workflow's", notEmpty)
    .option("--since <age|time>", "none before this, such as 7d, 2025-03-01 or 2025-03-01T09:30Z", notEmpty)
    .option("--until <age|time>", "none after this", notEmpty)
    .option("--limit <number>", "so many on a page (default: 50)", wholeNumber(1, 1000))
    .option("--before <next>", "the page after the one that gave this as `next`", wholeNumber(1))
    .action(search);
}

function search(words: string[], options: CommonOptions & CallQuery): Promise<void> {
  const { ledger, json, ...filter } = options;
  const show = json ? printJson : printCalls;
  return withOperator({ ledger, ifMissing: () => show({ calls: [] }) }, async (client) => {
    show(await client.search({ ...filter, text: words.length > 0 ? words.join(" ") : undefined }));
  });
}

function printCalls({ calls, next }: CallPage): void {
  const rows = calls.map(({ run, step, time, caller, tool, outcome, code, rule, observed = [], ...call }) => [
    localTime(time),
    ...[run ? shortId(run) : "-", String(step), caller.name ?? caller.id, tool].map((cell) => printable(cell)),
    paintOutcome({ outcome, code: code ?? undefined }),
    printable(rulesOf(rule, observed)),
    payload(call, "arguments"),
  ]);
  if (rows.length) printTable(rows, ["TIME", "RUN", "STEP", "CALLER", "TOOL", "OUTCOME", "RULE", "ARGUMENTS"]);
  else print("No calls found.");
  if (next) print(`\nThere are more. Add --before ${next} for the next page.`);
}

function rulesOf(rule: string | null, observed: readonly { rule: string }[]): string {
  const names = observed.map((one) => one.rule);
  const enforced = rule === null || names.includes(rule) ? [] : [rule];
  return [...enforced, ...names.map((name) => `${name} (observed)`)].join(", ") || "-";
}
