// From launch to the first tool list, through mcp-proxy and through pawl with and without a lock, taking turns.
import { execFileSync } from "node:child_process";
import { copyFileSync } from "node:fs";
import { join } from "node:path";
import { figure, median, target, timeMs } from "./support/report.js";
import { commands, connect, guardedWorkflow, PAWL, scratch } from "./support/subjects.js";

const STARTS = 15;
const unlocked = guardedWorkflow();
const locked = join(scratch, "locked.json");
copyFileSync(unlocked, locked);
execFileSync(process.execPath, [PAWL, "lock", locked], { env: { ...process.env, PAWL_HOME: scratch } });

const [peer, withLock, onNewLedger, withoutLock] = [
  subjectOf(commands.peer),
  subjectOf(() => commands.pawl(locked, "locked.db")),
  subjectOf((round) => commands.pawl(locked, `new-${round}.db`)),
  subjectOf(() => commands.pawl(unlocked, "unlocked.db")),
];
for (let round = 0; round < STARTS; round++) {
  for (const { argsFor, timesMs } of [peer, withLock, onNewLedger, withoutLock]) {
    const starting = connect(argsFor(round));
    timesMs.push(await timeMs(() => starting));
    // The call shows that the list was true, and lets the upstream finish starting before the next turn.
    const { client, call } = await starting;
    await call("echo");
    await client.close();
  }
}

console.log("From launch to the first tool list, median");
figure("mcp-proxy", median(peer.timesMs), "ms");
figure("pawl, with a lock", median(withLock.timesMs), "ms");
figure("pawl, with a lock and a new ledger", median(onNewLedger.timesMs), "ms");
figure("pawl, with none", median(withoutLock.timesMs), "ms");
target("with a lock, against mcp-proxy", median(withLock.timesMs) / median(peer.timesMs), "×", 0.4);
target("with none, against mcp-proxy", median(withoutLock.timesMs) / median(peer.timesMs), "×", 1);

function subjectOf(argsFor: (round: number) => string[]) {
  return { argsFor, timesMs: [] as number[] };
}
