import { parseArgs } from "node:util";
import { ask } from "../hooks/ask.js";
import { HOOK_CLIENTS, type HookClientName } from "../hooks/clients/index.js";
import { explain } from "../hooks/event.js";
import { respond } from "../hooks/respond.js";
import { readAll } from "../hooks/socket.js";

/** Every client takes this code, with a text on stderr, for a denial. Any other failure lets the call through. */
const EXIT_DENIED = 2;

interface HookOptions {
  readonly ledger?: string;
  readonly server?: string;
}

/** Starts `pawl hook` if its arguments are the usual ones. Help and wrong usage are left to the whole command. */
export function tryHook(args: string[]): boolean {
  const { values, positionals } = parseArgs({
    args,
    options: { ledger: { type: "string" }, server: { type: "string" } },
    strict: false,
  });
  const [client = "", workflowPath, ...rest] = positionals;
  const isUsual = ([name, value]: [string, unknown]) =>
    (name === "ledger" || name === "server") && typeof value === "string" && value !== "";
  if (!isClient(client) || !workflowPath || rest.length || !Object.entries(values).every(isUsual)) return false;
  // A worker that has answered, or a server that never does, must not keep the hook alive.
  void runHook(client, workflowPath, values as HookOptions).then(() => process.exit());
  return true;
}

/** Answers the event on stdin, and resolves once the answer is written. */
export async function runHook(client: HookClientName, workflowPath: string, options: HookOptions): Promise<void> {
  const { ledger, server } = options;
  const [, script = ""] = process.argv;
  const worker = [
    script,
    "hook",
    "--worker",
    ...(ledger ? ["--ledger", ledger] : []),
    "--",
    client,
    workflowPath,
  ] as const;
  try {
    const answer = await respond(await readAll(process.stdin), {
      client,
      ownServer: server,
      ask: (request) => ask(request, { workflowPath, ledger, worker }),
    });
    if (answer) await writeLine(process.stdout, JSON.stringify(answer));
  } catch (error) {
    process.exitCode = EXIT_DENIED;
    await writeLine(process.stderr, explain(error));
  }
}

function isClient(name: string): name is HookClientName {
  return Object.hasOwn(HOOK_CLIENTS, name);
}

function writeLine(stream: NodeJS.WriteStream, line: string): Promise<unknown> {
  return new Promise((resolve) => stream.write(`${line}\n`, resolve));
}
