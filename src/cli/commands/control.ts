import { type Command, Option } from "commander";
import { PawlError } from "../../common/errors.js";
import { hasEnded } from "../../operator/client.js";
import { addCommand, type CommonOptions } from "../command.js";
import { readJsonArgument } from "../json-argument.js";
import { report, warnOfWait } from "../operating/print-run.js";
import { withSubject } from "../operating/with-operator.js";
import { wholeNumber } from "../option-values.js";
import { warn } from "../output.js";

type WithReason = CommonOptions & { readonly reason?: string };
type RollbackOptions = { to: number; undo?: true; force?: true; stayEnded?: true };

export function register(program: Command): void {
  addCommand(program, "freeze <run>", {
    summary: "stop a run where it is, until it is resumed",
    details: "The run offers no tools, and its timers wait. A write that was already sent is still recorded.",
    example: 'pawl freeze ticket-42 --reason "Checking the amounts."',
  })
    .option("--reason <text>", "why, for the ledger")
    .action(freeze);
  addCommand(program, "resume <run>", {
    summary: "let a frozen run go on, or move a run to a state",
    details: "The state may be one that an edit of the workflow's file has added or renamed.",
    example: "pawl resume ticket-42 --to escalation",
  })
    .option("--to <state>", "the state to go on in, whatever the guards say")
    .action(resume);
  addCommand(program, "cancel <run>", {
    summary: "end a run",
    details: "The writes that it has made stay made.",
    example: "pawl cancel ticket-42",
  })
    .option("--reason <text>", "why, for the ledger")
    .action(cancel);
  addCommand(program, "rollback <run>", {
    summary: "go back to the states and variables of an earlier step",
    details:
      "History is kept, and open approvals become void. If the run has written since that step, it takes --undo " +
      "or --force. A run that has ended is revived, unless --stay-ended is given.",
    example: "pawl rollback ticket-42 --to 7 --undo",
  })
    .requiredOption("--to <step>", "the step, as `pawl log` numbers it", wholeNumber(1))
    .addOption(new Option("--undo", "send the undo of each write since then, newest first").conflicts("force"))
    .option("--force", "leave the writes since then done")
    .option("--stay-ended", "with --undo: only undo the writes of a run that has ended")
    .action(rollback);
  addCommand(program, "resolve <run>", {
    summary: "say how a write in doubt ended",
    details:
      "A write is in doubt when it was sent and no answer was recorded. Take its arguments from `pawl show`, " +
      "and look in the upstream's own records first.",
    example: `pawl resolve ticket-42 --done '{"refund": "r-17"}'`,
  })
    .addOption(
      new Option("--done [json]", "it happened: apply the tool's set and goto, with this as its result").conflicts(
        "notDone",
      ),
    )
    .option("--not-done", "it did not happen: apply the tool's on_failure")
    .option("--write <id>", "which write, when several are in doubt")
    .action(resolve);
  addCommand(program, "unmark <run>", {
    summary: "clear the marks of a run and of its conversations",
    details: "The model still remembers what it read. Another run keeps the marks that its own calls have set.",
    example: 'pawl unmark ticket-42 --reason "I have read that mail."',
  })
    .option("--reason <text>", "why, for the ledger")
    .action(unmark);
}

function freeze(run: string, options: WithReason): Promise<void> {
  return withSubject(run, options, async (client) => report(await client.freeze(run, options.reason), options));
}

function unmark(run: string, options: WithReason): Promise<void> {
  return withSubject(run, options, async (client) => report(await client.unmark(run, options.reason), options));
}

function resume(run: string, options: CommonOptions & { to?: string }): Promise<void> {
  return withSubject(run, options, async (client) => report(await client.resume(run, options.to), options));
}

function cancel(run: string, options: WithReason): Promise<void> {
  return withSubject(run, options, async (client) => report(await client.cancel(run, options.reason), options));
}

function rollback(run: string, options: CommonOptions & RollbackOptions): Promise<void> {
  const { to, undo, force, stayEnded } = options;
  if (stayEnded && !undo) {
    throw new PawlError("invalid_input", "--stay-ended only undoes writes.", { hint: "Give --undo too." });
  }
  const writes = undo ? "undo" : force ? "force" : "refuse";
  return withSubject(run, options, async (client, signal) => {
    const before = await client.run(run);
    if (hasEnded(before.status) && !stayEnded) {
      warn(
        `The run's status is ${before.status}, and a rollback revives it. --undo --stay-ended only undoes its writes.`,
      );
    }
    warnOfWait(before, "The rollback");
    report(await client.rollback(run, { to, writes, stayEnded }, signal), options);
  });
}

async function resolve(run: string, options: CommonOptions & { done?: string | true; notDone?: true; write?: string }) {
  const { done, notDone, write } = options;
  if (done === undefined && !notDone) {
    throw new PawlError("invalid_input", "Say how the write ended, with --done or --not-done.", {
      hint: "`pawl show` has its arguments. Look in the upstream's own records first.",
    });
  }
  const request = { done: !notDone, result: await readJsonArgument(done === true ? undefined : done), write };
  await withSubject(run, options, async (client) => report(await client.resolve(run, request), options));
}
