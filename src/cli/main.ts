import { Socket } from "node:net";
import { Command } from "commander";
import { PawlError } from "../common/errors.js";
import { VERSION } from "../common/version.js";
import { stdout } from "../terminal/style.js";
import { COMMANDS } from "./commands/index.js";
import { reportFailure } from "./exit.js";
import { flushed } from "./output.js";

/** Runs the command that the process's arguments name, and ends the process. */
export async function main(): Promise<never> {
  // A pipe's reader that stops early, such as `head`, is no failure. A file that is cut short is one.
  let writeFault: Error | undefined;
  stdout.on("error", (error) => {
    if (!(stdout instanceof Socket)) writeFault ??= error;
  });
  process.stderr.on("error", () => {});

  try {
    const program = createProgram();
    // Only the named command is loaded, so that `serve` starts fast and stays small.
    const [, , first = ""] = process.argv;
    const named = COMMANDS.filter(({ names }) => names.includes(first));
    for (const { heading, load } of named.length || first === "--version" ? named : COMMANDS) {
      (await load()).register(program.commandsGroup(heading));
    }
    await program.parseAsync();
  } catch (error) {
    process.exitCode = reportFailure(error, { json: process.argv.includes("--json") });
  }

  await flushed(stdout);
  if (writeFault) {
    const hint = "Free some space, or send it to another file.";
    const error = new PawlError("refused", `The output is incomplete: ${writeFault.message}.`, { hint });
    process.exitCode = reportFailure(error, { json: false });
  }
  await flushed(process.stderr);
  // A user's module may hold a timer or a socket open, and must not keep a finished command alive.
  process.exit();
}

function createProgram(): Command {
  return new Command("pawl")
    .description(
      "Puts a state machine between an AI agent and its tools. A workflow file holds the rules, a run is one pass " +
        "through them, and the ledger records every run.",
    )
    .version(VERSION)
    .commandsGroup("Get started:")
    .helpCommand("help [command]", "explain a command, with an example")
    .configureHelp({ subcommandTerm: (command) => command.name() })
    .exitOverride()
    .showHelpAfterError("Add --help for usage and an example.")
    .addHelpText("after", "\nExit codes: 0 done, 1 refused or failed, 2 wrong usage, 3 waiting for a person.")
    .addHelpText("after", "\nExample:\n  pawl demo");
}
