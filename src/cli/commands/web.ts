import type { Command } from "commander";
import { type DaemonStatus, findDaemons, mintSignInLink } from "../../daemon/control.js";
import { launchDaemon } from "../../daemon/launch.js";
import { addRemoteCommand, type RemoteOptions, withRemote } from "../operating/remote.js";
import { print, printJson } from "../output.js";

export function register(program: Command): void {
  addRemoteCommand(program, "web", {
    summary: "watch and steer runs in a browser",
    details: "It prints a link that signs one browser in to the cockpit, and starts a daemon if there is none.",
    example: "pawl web",
  }).action(async (options: RemoteOptions) => {
    const { ledger, json, remote } = await withRemote(options);
    const [running] = remote ? [] : await findDaemons(ledger);
    const link = remote
      ? { url: remote.url + (await remote.client.signIn()).path }
      : await mintSignInLink(running ?? (await startDaemon(ledger)));
    if (json) return printJson(link);
    print(link.url);
    console.error("Open this link within five minutes. It signs in one browser.");
    if (!running && !remote) console.error("A daemon was started for it. `pawl daemon stop` ends it.");
  });
}

async function startDaemon(ledger: string | undefined): Promise<DaemonStatus> {
  try {
    return await launchDaemon(ledger, []);
  } catch (error) {
    // Another command may have started one in the same moment.
    const [rival] = await findDaemons(ledger);
    if (rival) return rival;
    throw error;
  }
}
