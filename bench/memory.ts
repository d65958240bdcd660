// The memory audit: VmRSS of `pawl serve`, read from outside. Its argument is the number of calls.
import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { figure, target } from "./support/report.js";
import { commands, connect, guardedWorkflow, inProject, scratch } from "./support/subjects.js";

const CALLS = Number(process.argv[2] ?? 200_000);
const AT_ONCE = 10;
const CALLS_PER_SAMPLE = 1000;
const COLLECTED = join(scratch, "collected");

const collectable = ["--import", inProject("bench/servers/collect-on-signal.js")];
const pawl = await connect([...collectable, ...commands.pawl(guardedWorkflow(), "memory.db")], { COLLECTED });
await pawl.call("echo");
await delay(1000);
console.log(`VmRSS over ${CALLS.toLocaleString("en")} calls, ${AT_ONCE} at a time, one in 50 a write`);
target("at rest", pawl.rssMib(), "MiB", 85);

const samples: number[] = [];
await makeCalls(CALLS / 2);
const halfway = await rssAfterCollection();
await makeCalls(CALLS / 2);
const end = await rssAfterCollection();
await pawl.client.close();

target("highest", Math.max(...samples), "MiB", 150);
figure("halfway, after a forced collection", halfway, "MiB");
figure("at the end, after a forced collection", end, "MiB");
target("growth in the last half", (end / halfway - 1) * 100, "%", 5);

async function makeCalls(count: number): Promise<void> {
  for (let made = 0; made < count; ) {
    await Promise.all(Array.from({ length: AT_ONCE }, () => pawl.call(++made % 50 ? "echo" : "write")));
    if (made % CALLS_PER_SAMPLE === 0) samples.push(pawl.rssMib());
  }
}

async function rssAfterCollection(): Promise<number> {
  process.kill(pawl.pid, "SIGUSR2");
  while (!existsSync(COLLECTED)) await delay(50);
  rmSync(COLLECTED);
  // V8 frees pages on other threads, after the collection.
  await delay(1000);
  return pawl.rssMib();
}
