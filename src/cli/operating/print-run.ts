import type { Json } from "../../common/json.js";
import { printable } from "../../common/printable.js";
import type { DecisionResult, PendingApproval, RunDetail, RunSummary, WriteInDoubt } from "../../operator/client.js";
import { approvalFacts, doubtFacts, type Facts, resolveCommand, runFacts } from "../../terminal/facts.js";
import { paint, paintOutcome, paintStatus } from "../../terminal/style.js";
import type { CommonOptions } from "../command.js";
import { exitCodeOf } from "../exit.js";
import { print, printJson, printTable, warn } from "../output.js";

const WORK_DUE = "Calls are due, and are left to whichever process serves the run.";

export function statesOf({ state }: Pick<RunSummary, "state">): string {
  return printable(state.join(", "));
}

export function printRun(run: RunDetail): void {
  printFacts(runFacts(run));
  const vars = Object.entries(run.vars).map(([name, value]) => [name, JSON.stringify(value)]);
  printSection("Variables", vars);
  for (const approval of run.approvals) {
    print();
    printApproval(approval);
  }
  for (const doubt of run.doubts) {
    print();
    printDoubt(doubt);
  }
  const tools = run.operatorTools.map(({ name, description }) => [name, description]);
  printSection(`On offer to you, with: pawl act ${printable(run.id)} TOOL [JSON]`, tools);
  if (run.workDue) print(`\n${WORK_DUE}`);
}

export function printApproval(approval: PendingApproval): void {
  const { id } = approval;
  printFacts(approvalFacts(approval, `run: pawl approvals --reveal ${id}`));
  printValue("Arguments", approval.arguments);
  if (approval.edits?.length) printValue("Changes", approval.edits);
  print(paint("dim", printable(`Decide with: pawl approve ${id}, or pawl deny ${id}`)));
}

function printDoubt(doubt: WriteInDoubt): void {
  printFacts(doubtFacts(doubt));
  printValue("Arguments", doubt.arguments);
  print(paint("dim", printable(`Settle it with: ${resolveCommand(doubt)}`)));
}

/** Never cut. JSON keeps a value's own line breaks from passing for ours. */
function printValue(heading: string, value: Json): void {
  print(paint("bold", heading));
  print(printable(JSON.stringify(value, null, 2), { lines: true }).replace(/^/gm, "  "));
}

function printFacts(facts: Facts): void {
  const show = (label: string, value: string) => (label === "Status" ? paintStatus : String)(printable(value));
  printTable(
    Object.entries(facts).flatMap(([label, value]) => (value ? [[paint("bold", label), show(label, value)]] : [])),
  );
}

function printSection(heading: string, rows: readonly string[][]): void {
  if (!rows.length) return;
  print(`\n${paint("bold", heading)}`);
  printTable(rows.map((row) => ["", ...row.map((cell) => printable(cell))]));
}

export function printWhereItIs(run: RunDetail): void {
  const where = run.state.length ? `, in ${statesOf(run)}` : "";
  print(`${printable(run.name ?? run.id)}: ${paintStatus(run.status)}${where}, at step ${run.step}`);
  if (run.workDue) print(WORK_DUE);
}

/** For an action that needs the run's turn. It goes to stderr, so that `--json` prints one value. */
export function warnOfWait({ underWay }: RunDetail, action: string): void {
  if (underWay.length) warn(`${action} is waiting for ${underWay.join(", ")} to finish. Ctrl-C calls it off.`);
}

/** Prints how an action ended and where it left the run, and sets the exit code. */
export function report(result: DecisionResult, { json }: CommonOptions): void {
  const { outcome, message, hint, run } = result;
  process.exitCode = exitCodeOf(result);
  if (json) {
    printJson(result);
    return;
  }
  const label = outcome === "success" ? "" : `${paintOutcome(result)} `;
  print(label + printable(hint ? `${message} ${hint}` : message));
  if (!run) return;
  if (run.frozen !== null && !message.includes(run.frozen)) print(`The run is frozen: ${printable(run.frozen)}`);
  printWhereItIs(run);
}
