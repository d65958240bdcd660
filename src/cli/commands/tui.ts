import type { Command } from "commander";
import { PawlError } from "../../common/errors.js";
import { addCommand, type CommonOptions } from "../command.js";
import { connectOperator } from "../operating/connection.js";
import { withOperator } from "../operating/with-operator.js";

export function register(program: Command): void {
  addCommand(program, "tui", {
    summary: "watch and steer runs in this terminal",
    details: "It needs no daemon. Press ? for the keys.",
    example: "pawl tui",
  }).action(tui);
}

async function tui({ ledger, json }: CommonOptions): Promise<void> {
  const hint = "In a script, use `pawl runs`, `pawl approvals` and `pawl log`. Over SSH, ask for a terminal: `ssh -t`.";
  if (json) throw new PawlError("invalid_input", "pawl tui draws a screen, and has no JSON to print.", { hint });
  if (!process.stdin.isTTY || !process.stdout.isTTY || process.env.TERM === "dumb") {
    throw new PawlError("invalid_input", "pawl tui needs a terminal, and there is none here.", { hint });
  }
  const { runTui } = await import("../../tui/index.js");
  // The view may be opened before the first run, but a mistyped path should not become an empty ledger.
  const create = !ledger && !process.env.PAWL_LEDGER;
  await withOperator({ ledger, create }, (client, signal) =>
    runTui({ client, signal, reconnect: () => connectOperator({ ledger }) }),
  );
}
