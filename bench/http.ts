// The daemon on both ledgers beside mcp-proxy, over HTTP, in alternating rounds. --quick only tries the script out.
import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { openApp } from "../src/app/open-app.js";
import { openLedger } from "../src/ledger/index.js";
import { loadWorkflow } from "../src/workflow/index.js";
import { startPostgres } from "../test/support/postgres.js";
import { type Caller, CLIENTS, type Endpoint, load, openSession, openStatelessRun } from "./support/http-load.js";
import { figure, median, minimum, quantile, target } from "./support/report.js";
import { commands, guardedWorkflow, inProject, PAWL, rssMib, scratch } from "./support/subjects.js";

const RUNS = 1000;
const { rounds, calls, idleRuns } = process.argv.includes("--quick")
  ? { rounds: 1, calls: 2000, idleRuns: 2000 }
  : { rounds: 7, calls: 5000, idleRuns: 100_000 };

type Server = Endpoint & { readonly pid: number };

process.env.PAWL_HOME = scratch;
const workflow = guardedWorkflow();
const children: ChildProcess[] = [];
const postgres = await startPostgres();
try {
  await compareUnderLoad();
  await weighIdleRuns();
} finally {
  await stopServers();
  await postgres.remove();
}

async function compareUnderLoad(): Promise<void> {
  const [peer, sqlite, replica, stateless] = [
    await prepare("mcp-proxy", await startPeer(), openSession),
    await prepare("pawl, SQLite", await startPawl(join(scratch, "sessions.db")), openSession),
    await prepare("pawl, PostgreSQL", await startPawl(await postgres.createDatabase()), openSession),
    await prepare("pawl, SQLite, 2026-07-28", await startPawl(join(scratch, "stateless.db")), openStatelessRun),
  ] as const;
  const subjects = [peer, sqlite, replica, stateless];
  // Round 0 warms up.
  for (let round = 0; round <= rounds; round++) {
    for (const subject of round % 2 ? subjects : subjects.toReversed()) {
      // Its connections have closed while the others had their turn.
      await load(subject.callers, "echo", CLIENTS);
      const { perSecond, latenciesMs } = await load(subject.callers, "echo", calls);
      subject.mostRssMib = Math.max(subject.mostRssMib, rssMib(subject.pid));
      if (round === 0) continue;
      subject.rates.push(perSecond);
      subject.latenciesMs.push(...latenciesMs);
    }
  }

  console.log(`Guarded and recorded reads in ${RUNS} runs, from ${CLIENTS} clients at once`);
  for (const { name, rates, latenciesMs, mostRssMib } of subjects) {
    figure(`${name}: median round`, median(rates), "calls/s");
    figure(`${name}: p99`, quantile(latenciesMs, 0.99), "ms");
    figure(`${name}: VmRSS, the most after any round`, mostRssMib, "MiB");
  }
  minimum("pawl on SQLite against mcp-proxy", median(sqlite.rates) / median(peer.rates), "×", 0.7);
  minimum("PostgreSQL against SQLite", median(replica.rates) / median(sqlite.rates), "×", 0.7);
  minimum("2026-07-28 against sessions", median(stateless.rates) / median(sqlite.rates), "×", 0.8);
  target("VmRSS on SQLite", sqlite.mostRssMib, "MiB", Math.min(250, peer.mostRssMib));
  await stopServers();
}

async function prepare(name: string, server: Server, open: (endpoint: Endpoint) => Promise<Caller>) {
  const callers: Caller[] = [];
  while (callers.length < RUNS) callers.push(await open(server));
  return { name, pid: server.pid, callers, rates: [] as number[], latenciesMs: [] as number[], mostRssMib: 0 };
}

async function weighIdleRuns(): Promise<void> {
  const ledger = await openLedger(join(scratch, "idle.db"));
  const { runs } = await openApp({ workflow: await loadWorkflow(workflow), ledger });
  for (let count = 0; count < idleRuns; count++) {
    const started = await runs.start({ owner: "bench", actor: "bench" });
    if (started === "rate_limited") throw new Error("A run was not started.");
    started.release();
  }
  await runs.close();
  await ledger.close();

  const [empty, full] = [await startPawl(join(scratch, "empty.db")), await startPawl(ledger.location)];
  for (const server of [empty, full]) await (await openSession(server))("echo");
  await delay(5000);
  console.log("VmRSS at rest, after one call");
  figure("an empty ledger", rssMib(empty.pid), "MiB");
  // Two processes that did the same differ by a few MiB.
  target(`${idleRuns} idle runs`, rssMib(full.pid), "MiB", rssMib(empty.pid) + 5);
}

async function startPawl(ledger: string): Promise<Server> {
  const create = [PAWL, "token", "create", "--role", "agent", "--ledger", ledger, "--json"];
  const { token } = JSON.parse(execFileSync(process.execPath, create, { encoding: "utf8" }));
  const port = await freePort();
  // One token stands for all of the clients.
  const flags = ["--foreground", "--ledger", ledger, "--port", port, "--rate-limit", "100000000"];
  const url = `http://127.0.0.1:${port}/mcp/bench`;
  return { url, token, pid: await startServer(url, [PAWL, "daemon", "start", workflow, ...flags]) };
}

async function startPeer(): Promise<Server> {
  const port = await freePort();
  const url = `http://127.0.0.1:${port}/mcp`;
  const flags = ["--host", "127.0.0.1", "--port", port, "--server", "stream"];
  const program = inProject("node_modules/.bin/mcp-proxy");
  return { url, pid: await startServer(url, [program, ...flags, "--", process.execPath, ...commands.direct()]) };
}

async function startServer(url: string, args: string[]): Promise<number> {
  const child = spawn(process.execPath, args, { stdio: ["ignore", "ignore", "inherit"] });
  children.push(child);
  while (!(await fetch(url).catch(() => undefined))) {
    if (child.exitCode !== null) throw new Error(`The server for ${url} did not start.`);
    await delay(50);
  }
  return child.pid ?? 0;
}

async function stopServers(): Promise<void> {
  await Promise.all(children.splice(0).map((child) => child.kill() && once(child, "exit")));
}

async function freePort(): Promise<string> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return String(port);
}
