import type { Command } from "commander";
import { counted } from "../../common/counted.js";
import { printable } from "../../common/printable.js";
import { copyLedger } from "../../ledger/index.js";
import type { Verification } from "../../operator/client.js";
import { paint } from "../../terminal/style.js";
import { formatDuration } from "../../workflow/index.js";
import { addCommand, addGroup, type CommonOptions } from "../command.js";
import { EXIT } from "../exit.js";
import { withOperator, withSubject } from "../operating/with-operator.js";
import { durationMs } from "../option-values.js";
import { flushed, print, printJson, printTable } from "../output.js";

export function register(program: Command): void {
  addCommand(program, "verify [run]", {
    summary: "check that history is as it was written",
    details: "It checks the hash chain of one run, or else of all. That takes the ledger's key.",
    example: "pawl verify",
  }).action(verify);
  addCommand(program, "export <run>", {
    summary: "print a run's events with their hashes, as JSON Lines",
    example: "pawl export ticket-42 > ticket-42.jsonl",
  }).action(exportRun);
  addCommand(program, "prune", {
    summary: "delete finished runs and their events",
    example: "pawl prune --older-than 30d",
  })
    .requiredOption("--older-than <age>", "those that finished longer ago than this", durationMs)
    .action(prune);

  const example = "pawl ledger copy ledger.db postgres://pawl@localhost/pawl";
  const ledger = addGroup(program, "ledger", { summary: "copy a ledger, also between SQLite and PostgreSQL", example });
  addCommand(ledger, "copy <from> <to>", {
    summary: "copy a ledger into an empty one, chains intact",
    arguments: { from: "a SQLite file or a postgres:// URL", to: "the same, for a ledger that is new or empty" },
    example,
  }).action(copy);
}

function verify(run: string | undefined, options: CommonOptions): Promise<void> {
  return withOperator(options, async (client) => {
    const verification = await client.verify(run);
    (options.json ? printJson : printVerification)(verification);
    if (verification.verdict !== "intact") process.exitCode = EXIT.failed;
  });
}

function printVerification({ verdict, runs, events, findings, reason, hint }: Verification): void {
  const checked = `${counted(runs, "run")} and ${counted(events, "event")} checked`;
  if (verdict === "intact") print(`${paint("green", "Intact")}: ${checked}.`);
  else if (verdict === "unknown")
    print(`${paint("yellow", "Can't tell")} without the key. ${printable(`${reason} ${hint}`)}`);
  else {
    print(`${paint("red", "Broken")}: ${counted(findings.length, "finding")}, with ${checked}.`);
    const rows = findings.map(({ runId, step, kind, message }) => [
      printable(runId ?? "(no run)"),
      `${step}`,
      kind,
      message,
    ]);
    printTable(rows, ["RUN", "STEP", "FINDING", "DETAIL"]);
  }
}

function exportRun(run: string, options: CommonOptions): Promise<void> {
  return withSubject(run, options, async (client, signal) => {
    const { body } = await client.export(run);
    // As one JSON value, the lines are a list. JSON has no line break of its own, so each one ends an item.
    let separator = "[";
    let rest = "";
    for await (const chunk of body?.pipeThrough(new TextDecoderStream()) ?? []) {
      if (signal.aborted) return;
      const lines = chunk.split("\n");
      lines[0] = rest + lines[0];
      rest = lines.pop() ?? "";
      for (const line of lines) {
        print((options.json ? separator : "") + printable(line));
        separator = ",";
      }
      await flushed();
    }
    if (options.json) print(separator === "[" ? "[]" : "]");
  });
}

function prune(options: CommonOptions & { olderThan: number }): Promise<void> {
  const tell = ({ pruned }: { pruned: number }) =>
    options.json ? printJson({ pruned }) : print(`Deleted ${counted(pruned, "run")}.`);
  return withOperator({ ...options, ifMissing: () => tell({ pruned: 0 }) }, async (client) => {
    tell(await client.prune(formatDuration(options.olderThan)));
  });
}

/** Not part of the operator API, which would let its callers have the daemon write to any path. */
async function copy(from: string, to: string, options: CommonOptions): Promise<void> {
  const copied = await copyLedger(from, to);
  if (options.json) {
    printJson(copied);
    return;
  }
  print(printable(`Copied ${counted(copied.runs, "run")} and ${counted(copied.events, "event")} to ${copied.to}.`));
  print(printable(`The copy has the same key, in ${copied.keyFile ?? "PAWL_KEY"}.`));
}
