import type { Command } from "commander";
import { printable } from "../../common/printable.js";
import { type LockReport, lockWorkflow } from "../../setup/lock.js";
import { paint } from "../../terminal/style.js";
import { KINDS } from "../../workflow/lock/index.js";
import { addCommand, type CommonOptions } from "../command.js";
import { EXIT } from "../exit.js";
import { listServers } from "../list-servers.js";
import { print, printJson } from "../output.js";

export function register(program: Command): void {
  addCommand(program, "lock <workflow>", {
    summary: "record the servers' tools, so that a changed one is withheld",
    details: "It writes NAME.lock.json beside NAME.yaml, and shows how that differs from the last lock.",
    example: "pawl lock workflow.yaml",
  })
    .option("--check", "write nothing, and exit with 1 if anything differs")
    .action(lock);
}

async function lock(path: string, { check, json, ledger }: CommonOptions & { check?: boolean }): Promise<void> {
  const report = await lockWorkflow(path, {
    check,
    listServers: (workflow, redactor, client) => listServers(workflow, { ...client, redactor, ledger }),
  });
  const { file, fault, differences, written } = report;
  const isOutdated = !written && (fault !== undefined || differences.length > 0);
  process.exitCode = isOutdated ? EXIT.failed : EXIT.done;
  if (json) return printJson(report);

  if (fault) print(printable(fault));
  for (const difference of differences) printDifference(difference, { isBrief: fault !== undefined });
  if (written) print(printable(`Wrote ${file}. Read it, and commit it with the workflow.`));
  else print(printable(isOutdated ? `To accept this, run: pawl lock ${path}` : `${file} is up to date.`));
}

/** A first lock is read in its file, and what has gone needs no review. */
function printDifference(difference: LockReport["differences"][number], { isBrief }: { isBrief: boolean }): void {
  const { server, kind, name, change, fields } = difference;
  print(paint("bold", printable(`${change}: ${KINDS[kind].noun} ${server}.${name}`)));
  if (isBrief || change === "removed" || change === "unused") return;
  for (const { path, locked, live } of fields) {
    if (locked !== undefined) print(paint("red", printable(`  - ${path}: ${JSON.stringify(locked)}`)));
    if (live !== undefined) print(paint("green", printable(`  + ${path}: ${JSON.stringify(live)}`)));
  }
}
