// Writes a second from 50 runs at once against one run, on SQLite with real syncs, in alternating rounds.
import { readFileSync } from "node:fs";
import { figure, median, minimum, timeMs } from "./support/report.js";
import { commands, connect, guardedWorkflow } from "./support/subjects.js";

const RUNS = 50;
const ROUNDS = 9;
const WRITES = 2000;

const { client, pid } = await connect(commands.pawl(guardedWorkflow(), "writes.db", "--tools", "fixed"));
const runs: string[] = [];
while (runs.length < RUNS) {
  const { _meta } = await client.callTool({ name: "pawl_start", arguments: {} });
  runs.push((_meta as { pawl: { run: string } }).pawl.run);
}

const [one, many] = [subjectOf(runs.slice(0, 1)), subjectOf(runs)];
// Round 0 warms up.
for (let round = 0; round <= ROUNDS; round++) {
  for (const subject of round % 2 ? [one, many] : [many, one]) {
    const before = runnableMs();
    const elapsedMs = await timeMs(() =>
      Promise.all(subject.runs.map((run) => write(run, WRITES / subject.runs.length))),
    );
    if (round === 0) continue;
    subject.rates.push((WRITES * 1000) / elapsedMs);
    subject.busyShares.push((runnableMs() - before) / elapsedMs);
  }
}
await client.close();

console.log("Writes, median round");
figure("from one run", median(one.rates), "a second");
figure(`from ${RUNS} runs at once`, median(many.rates), "a second");
const [gain, busyPercent] = [median(many.rates) / median(one.rates), median(many.busyShares) * 100];
// Once it hardly waits for the disk, no more sharing of syncs would help.
if (gain >= 3) minimum("many against one", gain, "×", 3);
else {
  figure("many against one, which is under 3 ×", gain, "×");
  minimum("so the share of time that pawl had or awaited a processor", busyPercent, "%", 90);
}

function subjectOf(runs: readonly string[]) {
  return { runs, rates: [] as number[], busyShares: [] as number[] };
}

async function write(run: string, count: number): Promise<void> {
  for (let made = 0; made < count; made++) {
    const call = { run, tool: "write", arguments: { text: `${run} ${made}` } };
    const { isError, content } = await client.callTool({ name: "pawl_call", arguments: call });
    if (isError) throw new Error(`A write failed: ${JSON.stringify(content)}`);
  }
}

/** How long pawl's main thread has run, or has been ready to. */
function runnableMs(): number {
  const [ranNs = 0, waitedNs = 0] = readFileSync(`/proc/${pid}/schedstat`, "utf8").split(" ").map(Number);
  return (ranNs + waitedNs) / 1e6;
}
