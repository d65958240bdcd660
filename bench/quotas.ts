// What a call under a quota costs after 1,000,000 spends, against 1,000. A smaller count can be given as an argument.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import Big from "big.js";
import { openLedger } from "../src/ledger/index.js";
import { createRedactor } from "../src/redact/index.js";
import { alternating, target } from "./support/report.js";
import { commands, connect, scratch, upstream } from "./support/subjects.js";

const MANY = Number(process.argv[2] ?? 1_000_000);
const SPENDS_PER_COMMIT = 1000;
const HOUR_MS = 3_600_000;
const MAX = 1e9;

const workflow = join(scratch, "quota.json");
writeFileSync(
  workflow,
  JSON.stringify({
    pawl: 1,
    name: "bench",
    servers: { up: upstream() },
    allow: ["up.echo", "up.write"],
    rules: [{ name: "all", quota: { per: "${{ args.text }}", amount: 0.1, max: MAX, within: "24h" } }],
  }),
);

/** All the spends are under the key that is then used, and the window's edge is in their midst: the hardest case. */
async function fill(name: string, count: number): Promise<void> {
  const server = await connect(commands.pawl(workflow, name, "--run", "bench"));
  const ledger = await openLedger(join(scratch, name));
  await server.client.callTool({ name: "echo", arguments: { text: "another key" } });
  await server.client.close();
  const [run] = await ledger.listRuns();
  if (!run) throw new Error("The call started no run.");

  const redactor = createRedactor({ fingerprint: ledger.fingerprint });
  const shared = { type: "spend", rule: "all", per: "hello", since: undefined, arguments: {} } as const;
  const [amount, max, start] = [new Big(0.1), new Big(MAX), Date.now() - 48 * HOUR_MS];
  for (let done = 0; done < count; done += SPENDS_PER_COMMIT) {
    const quotaChanges = Array.from({ length: SPENDS_PER_COMMIT }, (_, index) => {
      const number = done + index;
      return { ...shared, amount, max, source: `${run.id}/${number}/0`, time: start + (number / count) * 48 * HOUR_MS };
    });
    await ledger.commit({
      runId: run.id,
      expectedRevision: run.revision,
      events: [],
      quotaChanges,
      sync: false,
      redactor,
    });
  }
  await ledger.close();
}

await fill("few.db", 1000);
await fill("many.db", MANY);
const few = await connect(commands.pawl(workflow, "few.db", "--run", "bench"));
const many = await connect(commands.pawl(workflow, "many.db", "--run", "bench"));

console.log(`After 1,000 spends, then after ${MANY.toLocaleString("en")}`);
for (const [label, tool] of Object.entries({ "a write": "write", "a read": "echo" })) {
  const timesMs = await alternating(
    { rounds: 20, each: 50 },
    { few: () => few.call(tool), many: () => many.call(tool) },
  );
  target(
    `${label}: ${timesMs.few.toFixed(2)} ms, then ${timesMs.many.toFixed(2)} ms`,
    timesMs.many / timesMs.few,
    "×",
    1.2,
  );
}
await Promise.all([few.client.close(), many.client.close()]);
