// Measures the calls a second of `pawl replay`, from its start to its exit, on generated retail episodes, and how its
// memory grows from a fifth of a ledger's runs to all of them.
// Usage: node scripts/ready.js && npx tsx bench/replay.ts [EPISODES] [RUNS]
import { spawnSync } from "node:child_process";
import { appendFileSync, statSync } from "node:fs";
import { join } from "node:path";
import Database from "better-sqlite3";
import { figure, target } from "./support/report.js";
import { connect, guardedWorkflow, inProject, PAWL, scratch } from "./support/subjects.js";

const EPISODES = Number(process.argv[2] ?? 20_000);
const RUNS = Number(process.argv[3] ?? 100_000);
const CALLS_PER_RUN = 5;
/** Other work on the machine stretches the wall time, so the process reports its own use too. */
const REPORT_USAGE =
  "data:text/javascript,process.on('exit',()=>console.error(JSON.stringify(process.resourceUsage())))";

/** Eight calls, of which two are refused and one is a guarded write. */
function episode(id: number) {
  const call = (tool: string, args: object, result: unknown) => ({
    tool,
    arguments: args,
    result: typeof result === "string" ? result : JSON.stringify(result),
  });
  const user = `user_${id}`;
  const order = (status: string) => ({
    user_id: user,
    status,
    items: [1, 2, 3].map((item) => ({ item_id: `item_${item}`, product_id: "lamp", price: 10 })),
    payment_history: [{ transaction_type: "payment", payment_method_id: "card" }],
  });
  const variants = Object.fromEntries([1, 2, 3, 4, 5, 6].map((item) => [`item_${item}`, { available: true }]));
  const swap = { order_id: "A", item_ids: ["item_1"], new_item_ids: ["item_5"], payment_method_id: "card" };
  const calls = [
    call("get_order_details", { order_id: "A" }, order("pending")),
    call("find_user_id_by_email", { email: `${user}@example.com` }, user),
    call("get_user_details", { user_id: user }, { payment_methods: { card: {} } }),
    call("get_order_details", { order_id: "A" }, order("pending")),
    call("get_product_details", { product_id: "lamp" }, { variants }),
    call("calculate", { expression: "12 - 10" }, "2"),
    call("modify_pending_order_items", swap, order("pending (item modified)")),
    call("cancel_pending_order", { order_id: "A", reason: "no longer needed" }, order("cancelled")),
  ];
  return { id, calls };
}

function replay(...words: string[]) {
  const began = performance.now();
  const { stdout, stderr } = spawnSync(process.execPath, ["--import", REPORT_USAGE, PAWL, "replay", ...words], {
    encoding: "utf8",
    maxBuffer: Infinity,
    env: { ...process.env, PAWL_HOME: scratch },
  });
  const seconds = (performance.now() - began) / 1000;
  const { userCPUTime, systemCPUTime, maxRSS }: NodeJS.ResourceUsage = JSON.parse(stderr);
  return { stdout, seconds, processorSeconds: (userCPUTime + systemCPUTime) / 1e6, memoryMiB: maxRSS / 1024 };
}

function report(calls: number, { seconds, processorSeconds, memoryMiB }: ReturnType<typeof replay>): void {
  figure("calls a second of wall time", calls / seconds, "");
  figure("calls a second of processor time", calls / processorSeconds, "");
  figure("memory at most", memoryMiB, "MiB");
}

function measureFile(): void {
  const file = join(scratch, "episodes.jsonl");
  for (let id = 0; id < EPISODES; id++) appendFileSync(file, `${JSON.stringify(episode(id))}\n`);
  const calls = EPISODES * episode(0).calls.length;
  const measured = replay(inProject("examples/retail/workflow.yaml"), file);
  if (!measured.stdout.includes(`${calls.toLocaleString("en")} calls: ${EPISODES * 2} refused`))
    throw new Error(`Wrong verdicts: ${measured.stdout}`);
  console.log(`pawl replay, ${calls} calls in ${Math.round(statSync(file).size / 2 ** 20)} MiB`);
  report(calls, measured);
  target("time a call, for 10,000 a second", (measured.seconds / calls) * 1e6, "µs", 100);
}

/** A replay checks no hash, so the ledger is filled with copies of its first run, up to `count` runs in all. */
function copyRun(ledger: string, count: number): void {
  const database = new Database(ledger);
  const one = (sql: string) => database.prepare(sql).pluck().get();
  const [first, present] = [one("SELECT id FROM runs ORDER BY number"), one("SELECT count(*) FROM runs")];
  const id = "printf('copy%022d', n)";
  const position = `position + n * ${one(`SELECT max(position) FROM events WHERE run_id = '${first}'`)}`;
  const tables: [string, string, Record<string, string>][] = [
    ["runs", "id", { id, number: "number + n", name: "NULL" }],
    ["heads", "run_id", { run_id: id }],
    ["events", "run_id", { run_id: id, position }],
  ];
  for (const [table, key, changed] of tables) {
    const columns = database.prepare("SELECT name FROM pragma_table_info(?)").pluck().all(table).map(String);
    database.exec(`WITH RECURSIVE numbers(n) AS (SELECT ${present} UNION ALL SELECT n + 1 FROM numbers WHERE n + 1 < ${count})
      INSERT INTO ${table} SELECT ${columns.map((name) => changed[name] ?? name)}
      FROM numbers CROSS JOIN ${table} WHERE ${key} = '${first}'`);
  }
  database.close();
}

async function measureLedger(): Promise<void> {
  const [workflow, ledger] = [guardedWorkflow(), join(scratch, "replay.db")];
  const server = await connect([PAWL, "serve", workflow, "--ledger", ledger, "--run", "bench"], { PAWL_HOME: scratch });
  for (let count = 0; count < CALLS_PER_RUN; count++) await server.call("echo");
  await server.client.close();
  const replayOf = (runs: number) => {
    copyRun(ledger, runs);
    const measured = replay(workflow, "--since", "1d", "--ledger", ledger, "--json");
    const { summary, episodes } = JSON.parse(measured.stdout);
    if (episodes.length !== runs || summary.calls !== runs * CALLS_PER_RUN || summary.unknown + summary.newlyRefused)
      throw new Error(`Wrong verdicts: ${JSON.stringify(summary)}`);
    return measured;
  };
  const [few, all] = [replayOf(Math.ceil(RUNS / 5)), replayOf(RUNS)];
  console.log(`pawl replay --since --json, ${RUNS} runs of ${CALLS_PER_RUN} calls`);
  report(RUNS * CALLS_PER_RUN, all);
  target("memory, against that for a fifth of the runs", all.memoryMiB / few.memoryMiB, "x", 1.2);
}

measureFile();
await measureLedger();
