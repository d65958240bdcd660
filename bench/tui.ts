// How soon an event is on the screen of pawl tui, and how it bears a long run and a large argument. Needs tmux.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as delay } from "node:timers/promises";
import { lengthen } from "../test/support/lengthen.js";
import { figure, median, target, timeMs } from "./support/report.js";
import { commands, connect, PAWL, rssMib, scratch } from "./support/subjects.js";

const EVENTS = 100_000;
const ROUNDS = 40;
const ledgerPath = join(scratch, "tui.db");
const socket = join(scratch, "tmux.sock");

const workflow = join(scratch, "tui.json");
const tools = { echo: { use: "up.echo" }, write: { use: "up.write", approval: { by: "operator", wait: "0s" } } };
const servers = { up: { command: process.execPath, args: [...commands.direct(), "5"] } };
writeFileSync(workflow, JSON.stringify({ pawl: 1, name: "bench", servers, initial: "a", states: { a: { tools } } }));
const agent = await connect(commands.pawl(workflow, "tui.db", "--run", "long"));
await agent.call("echo");
await lengthen(ledgerPath, "long", EVENTS);

// In control mode, tmux reports what a program draws as it arrives.
const view = [process.execPath, PAWL, "tui", "--ledger", ledgerPath];
const tmux = spawn("tmux", ["-u", "-S", socket, "-f", "/dev/null", "-C", "new-session", "-x80", "-y24", ...view]);
const output = createInterface({ input: tmux.stdout });
const press = (keys: string) => tmux.stdin.write(`send-keys ${keys}\n`);

/** The time from the start of `act` until `text` is drawn. */
function untilDrawn(text: string, act: () => unknown): Promise<number> {
  const drawn = new Promise<void>((resolve, reject) => {
    const timer = setTimeout(() => reject(new Error(`"${text}" was never drawn.`)), 120_000);
    output.on("line", function look(line) {
      if (!line.includes(text)) return;
      output.off("line", look);
      clearTimeout(timer);
      resolve();
    });
  });
  return timeMs(() => Promise.all([drawn, act()]));
}

try {
  console.log("In a run of 100,000 events, at 80×24, with no daemon");
  figure("from the command to the log", await untilDrawn("hello", () => {}), "ms");
  const delaysMs: number[] = [];
  for (let round = 0; round < ROUNDS; round++) {
    await delay(100 + Math.random() * 100);
    const text = `mark-${round}.`;
    delaysMs.push(await untilDrawn(text, () => agent.client.callTool({ name: "echo", arguments: { text } })));
  }
  figure("from a call in another process to the screen, median", median(delaysMs), "ms");
  target(`slowest of ${ROUNDS}`, Math.max(...delaysMs), "ms", 250);
  figure("Home, to the first event", await untilDrawn("run_started", () => press("Tab Home")), "ms");
  figure("End, to the last", await untilDrawn(`mark-${ROUNDS - 1}.`, () => press("End")), "ms");
  const searchMs = await untilDrawn("No event matches", () => press("/ zebra Enter"));
  figure("a search that finds nothing", searchMs, "ms");

  console.log("An approval with an argument of 1 MiB");
  const text = `${"lorem ipsum ".repeat(2 ** 20 / 12)}THE-END`;
  await untilDrawn("approval", () => agent.client.callTool({ name: "write", arguments: { text } }));
  await delay(1000);
  figure("to open it", await untilDrawn("Arguments", () => press("a")), "ms");
  figure("End, to its last row", await untilDrawn("THE-END", () => press("End")), "ms");
  const pid = Number(execFileSync("tmux", ["-S", socket, "display", "-p", "#{pane_pid}"]));
  figure("memory after all of this", rssMib(pid), "MiB");
} finally {
  tmux.stdin.end("kill-server\n");
  await Promise.all([once(tmux, "exit"), agent.client.close()]);
}
