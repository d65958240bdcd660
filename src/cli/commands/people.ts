import type { Command } from "commander";
import { PawlError } from "../../common/errors.js";
import type { OperatorClient, PendingApproval, RunDetail } from "../../operator/client.js";
import { addCommand, type CommonOptions } from "../command.js";
import { EXIT } from "../exit.js";
import { readJsonArgument } from "../json-argument.js";
import { changes } from "../operating/changes.js";
import { printApproval, printWhereItIs, report, warnOfWait } from "../operating/print-run.js";
import { addRemoteCommand, type RemoteOptions, withRemote } from "../operating/remote.js";
import { withOperator, withSubject } from "../operating/with-operator.js";
import { durationMs } from "../option-values.js";
import { print, printJson } from "../output.js";

export function register(program: Command): void {
  addRemoteCommand(program, "approvals [id]", {
    summary: "list the calls that wait for approval, in full",
    arguments: { id: "list only this approval" },
    example: "pawl approvals",
  })
    .option("--reveal", "show what is hidden as a secret too; the ledger records that you did")
    .action(approvals);
  addRemoteCommand(program, "approve <id>", {
    summary: "let one call through, with exactly the arguments shown",
    arguments: { id: "the approval's id, from `pawl approvals`" },
    example: "pawl approve 0f3k9x2m7q-4",
  }).action(approve);
  addRemoteCommand(program, "deny <id>", {
    summary: "refuse a call that waits for approval",
    arguments: { id: "the approval's id, from `pawl approvals`" },
    example: 'pawl deny 0f3k9x2m7q-4 --reason "Refund half at most."',
  })
    .option("--reason <text>", "what the model is told")
    .action(deny);
  addCommand(program, "act <run> <tool> [json]", {
    summary: "call a tool that the workflow keeps for an operator",
    details: "These are the tools with `by: operator`. `pawl show` lists those on offer.",
    example: `pawl act ticket-42 take_over '{"note": "On the phone."}'`,
  }).action(act);
  addCommand(program, "wait <run>", {
    summary: "block while a run waits for a person",
    details: "It exits with 0 as soon as the run's status is anything but waiting, so read that status afterwards.",
    example: "pawl wait ticket-42 --timeout 10m",
  })
    .option("--timeout <duration>", "give up after this long, with exit code 3", durationMs)
    .action(wait);
}

async function approvals(only: string | undefined, given: RemoteOptions & { reveal?: boolean }): Promise<void> {
  const options = await withRemote(given);
  const list = options.json ? printJson : printApprovals;
  const work = async (client: OperatorClient) => {
    const pending = (await client.approvals()).filter(({ id }) => only === undefined || id === only);
    if (only !== undefined && !pending.length) {
      const hint = "`pawl approvals` lists the ones that are waiting.";
      throw new PawlError("unknown_approval", `The approval ${only} is not waiting.`, { hint });
    }
    list(await Promise.all(pending.map((one) => (options.reveal && one.hidden ? client.reveal(one.id) : one))));
  };
  return only === undefined
    ? withOperator({ ...options, ifMissing: () => list([]) }, work)
    : withSubject(only, options, work);
}

function printApprovals(pending: readonly PendingApproval[]): void {
  if (!pending.length) print("No approvals are waiting.");
  for (const [index, approval] of pending.entries()) {
    if (index > 0) print();
    printApproval(approval);
  }
}

async function approve(id: string, options: RemoteOptions): Promise<void> {
  await withSubject(id, await withRemote(options), async (client) => report(await client.approve(id), options));
}

async function deny(id: string, options: RemoteOptions & { reason?: string }): Promise<void> {
  await withSubject(id, await withRemote(options), async (client) =>
    report(await client.deny(id, options.reason), options),
  );
}

async function act(run: string, tool: string, json: string | undefined, options: CommonOptions): Promise<void> {
  const args = await readJsonArgument(json);
  await withSubject(run, options, async (client, signal) => {
    warnOfWait(await client.run(run), "This call");
    report(await client.act(run, tool, args, signal), options);
  });
}

function wait(reference: string, options: CommonOptions & { timeout?: number }): Promise<void> {
  const deadline = Date.now() + (options.timeout ?? Infinity);
  return withSubject(reference, options, async (client, signal) => {
    let run: RunDetail = await client.run(reference);
    for await (const _ of changes(client, run.id, signal, deadline)) {
      run = await client.run(run.id);
      if (run.status !== "waiting") break;
    }
    (options.json ? printJson : printWhereItIs)(run);
    if (run.status === "waiting") process.exitCode = EXIT.waiting;
  });
}
