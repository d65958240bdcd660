// Runs every server scenario of the official MCP conformance suite against the daemon, on loopback, with server.js
// behind a workflow that allows everything. A check must pass unless differences.ts lists it, and then it must not.
import { execFile } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer, request } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { DIFFERENCES } from "./differences.js";

type Check = { id: string; status: string; errorMessage?: string };

const STATELESS = "2026-07-28";
const nearby = (path: string) => fileURLToPath(new URL(path, import.meta.url));
const SUITE = [
  "--import",
  new URL("node-20.js", import.meta.url).href,
  nearby("../../node_modules/@modelcontextprotocol/conformance/dist/index.js"),
];

const folder = mkdtempSync(join(tmpdir(), "pawl-conformance-"));
const env = { ...process.env, PAWL_HOME: folder, PAWL_LEDGER: "" };
const node = (...args: string[]) => promisify(execFile)(process.execPath, args, { env, maxBuffer: Infinity });
const pawl = async (...args: string[]) =>
  JSON.parse((await node(nearby("../../dist/pawl.js"), ...args, "--json")).stdout);

const revisions = Object.keys(DIFFERENCES);
const { url } = await pawl("daemon", "start", ...revisions.map(writeWorkflow), "--port", "0");
try {
  for (const revision of revisions) judge(revision, await listScenarios(revision), await play(revision));
} finally {
  await pawl("daemon", "stop");
  rmSync(folder, { recursive: true, force: true });
}

function writeWorkflow(revision: string): string {
  const path = join(folder, `${revision}.json`);
  const args = [nearby("server.js"), ...(revision === STATELESS ? ["--stateless"] : [])];
  const everything = { allow: ["up.*"], resources: { up: ["**"] }, prompts: ["up.*"] };
  const servers = { up: { command: process.execPath, args } };
  writeFileSync(path, JSON.stringify({ pawl: 1, name: `mcp-${revision}`, servers, ...everything }));
  return path;
}

async function listScenarios(revision: string): Promise<string[]> {
  const { stdout } = await node(...SUITE, "list", "--server");
  const listed = [...stdout.matchAll(/- (\S+) \[(.*)\]/g)];
  return listed.flatMap(([, name = "", versions = ""]) => (versions.includes(revision) ? [name] : []));
}

/** The checks of every scenario of a revision. */
async function play(revision: string): Promise<Map<string, Check[]>> {
  // In the fixed view, only a pinned run's tools can be called by their own names, as the suite does.
  const pin = revision === STATELESS ? ["--run", "suite"] : [];
  const { token } = await pawl("token", "create", "--role", "agent", ...pin);
  const proxy = addingToken(`${url}/mcp/mcp-${revision}`, token);
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  const results = mkdtempSync(join(folder, "results-"));
  const target = `http://127.0.0.1:${(proxy.address() as AddressInfo).port}/mcp`;
  const flags = ["--url", target, "--suite", "all", "--spec-version", revision, "--output-dir", results];
  // It exits 1 on any failed check, and its reports say which.
  const { stderr } = await node(...SUITE, "server", ...flags).catch((failure) => failure);
  proxy.close().closeAllConnections();
  const saved = readdirSync(results);
  if (!saved.length) throw new Error(`The suite gave no report: ${stderr}`);
  const checksIn = (name: string) => JSON.parse(readFileSync(join(results, name, "checks.json"), "utf8"));
  return new Map(saved.map((name) => [name.replace(/^server-|-\d{4}-\d\d-\d\dT.*$/g, ""), checksIn(name)]));
}

/** The suite can't send a token. All else passes as it is, Host and Origin too. */
function addingToken(endpoint: string, token: string) {
  return createServer((incoming, outgoing) => {
    const headers = { ...incoming.headers, authorization: `Bearer ${token}` };
    const onward = request(endpoint, { method: incoming.method, headers }, (answer) => {
      outgoing.writeHead(answer.statusCode ?? 502, answer.headers).flushHeaders();
      answer.pipe(outgoing);
    });
    incoming.pipe(onward.on("error", () => outgoing.destroy()));
    outgoing.on("close", () => onward.destroy());
  });
}

function judge(revision: string, scenarios: readonly string[], results: ReadonlyMap<string, Check[]>): void {
  const listed = DIFFERENCES[revision] ?? {};
  const counts = { pass: 0, differs: 0, FAIL: 0 };
  for (const scenario of new Set([...scenarios, ...Object.keys(listed)])) {
    const checks = (results.get(scenario) ?? []).filter(({ status }) => status !== "INFO");
    const unmet = checks.filter(({ status }) => status !== "SUCCESS");
    const differences = listed[scenario] ?? [];
    const excused = differences.flatMap((difference) => difference.checks ?? []);
    const isListedAsEmpty = differences.some((difference) => !difference.checks);
    const faults = [
      ...(!checks.length && !isListedAsEmpty ? ["It made no check."] : []),
      ...(checks.length && isListedAsEmpty ? ["It is listed as making no check, and makes some."] : []),
      ...unmet
        .filter(({ id }) => !excused.includes(id))
        .map(({ id, status, errorMessage = "" }) => `${status}: ${id} ${errorMessage}`),
      ...excused
        .filter((id) => !unmet.some((check) => check.id === id))
        .map((id) => `${id} is listed as a difference, and does not fail.`),
    ];
    const verdict = faults.length ? "FAIL" : differences.length ? "differs" : "pass";
    counts[verdict]++;
    console.log(
      `${verdict.padEnd(8)}${revision} ${scenario}: ${checks.length - unmet.length} of ${checks.length} checks`,
    );
    for (const line of [...faults, ...differences.map(({ reason }) => reason)]) console.log(`${" ".repeat(10)}${line}`);
  }
  console.log(
    `${revision}: ${counts.pass} scenarios pass, ${counts.differs} differ as listed, and ${counts.FAIL} fail.\n`,
  );
  if (counts.FAIL) process.exitCode = 1;
}
