// Makes the files in stored/ with the first release. Run it again only to add a case.
//
//   npx tsx test/release/make.ts PATH     where PATH is a built checkout of f252c11
import { execFile, execFileSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { InMemoryTransport } from "@modelcontextprotocol/sdk/inMemory.js";
import Database from "better-sqlite3";
import { modelEndpoint, silence } from "../support/model-endpoint.js";
import { startPostgres } from "../support/postgres.js";
import { fieldsOf, runProgram } from "./program.js";
import { inRelease, installProject, LONG_NOTE, PASSWORD } from "./setting.js";

const checkout = resolve(process.argv[2] ?? ".");
if (!execFileSync("git", ["-C", checkout, "rev-parse", "HEAD"], { encoding: "utf8" }).startsWith("f252c11")) {
  throw new Error("Give the path of a built checkout of f252c11.");
}
const dist = join(checkout, "dist");
const scratch = mkdtempSync(join(tmpdir(), "pawl-release-"));
const save = (name, value) => writeFileSync(inRelease(`stored/${name}`), `${JSON.stringify(value, null, 2)}\n`);

process.env.DISGUISE_SHIFT_MS = String(Date.now() - Date.parse("2025-01-01T00:00:00Z"));
await import("./disguise.js");
const release = await import(pathToFileURL(join(dist, "index.js")).href);

async function pawl(...args) {
  const node = ["--import", pathToFileURL(inRelease("disguise.js")).href, join(dist, "pawl.js")];
  return (await promisify(execFile)(process.execPath, [...node, ...args])).stdout;
}
const json = async (...args) => JSON.parse(await pawl(...args, "--json"));
const approvalOf = async (run) => (await json("show", run)).approvals[0].id;

async function until(isSo) {
  while (!(await isSo())) await delay(50);
}
const isSent = (text) => until(() => existsSync("calls.jsonl") && readFileSync("calls.jsonl", "utf8").includes(text));

/** How each run gets to where it is stored. The last three are caught at work, as a killed process leaves them. */
const RUNS = {
  "half-way": (call) => call("credit", { amount: 1 }),
  finished: (call) => call("order"),
  waiting: (call) => call("refund", { amount: 20 }),
  async approved(call) {
    await call("refund", { amount: 21 });
    await pawl("approve", await approvalOf("approved"));
  },
  async denied(call) {
    await call("refund", { amount: 22 });
    await pawl("deny", await approvalOf("denied"), "--reason", "Too much.");
  },
  expired: (call) => call("tip"),
  "waiting-step": (call) => call("close_account"),
  handoff: (call) => call("escalate"),
  overdue: (call) => call("hold"),
  "in-doubt": (call) => call("order", { crash: true }),
  frozen: () => pawl("freeze", "frozen", "--reason", "Checking."),
  async patched(call) {
    for (const text of [LONG_NOTE, "second", "third"]) await call("note", { text });
  },
  secret: (call) => call("remember", { password: PASSWORD }),
  async undoable(call) {
    for (const amount of [3, 4]) await call("credit", { amount });
  },
  async uncollected(call) {
    await call("write", { wait_for: "gate" });
    writeFileSync("gate", "");
    await until(async () => JSON.stringify(await call("pawl_status")).includes("ended in success"));
  },
  async "killed-minion"(call, model) {
    void call("sort");
    await model.received(2);
  },
  async "killed-batch"(call) {
    void call("ship");
    await isSent('"parcel":"second"');
  },
  async "killed-write"(call) {
    void call("order", { hang: true, item: "lamp" });
    await isSent("lamp");
  },
};

/** Fills the ledger at `location`, and has `snapshot` copy it while the last runs are still at work. */
async function makeLedger(name, location, snapshot) {
  const folder = join(scratch, name);
  const model = await modelEndpoint(({ task }) => (task.includes("first") ? { output: { urgent: true } } : silence()));
  Object.assign(process.env, installProject(folder, model.url), { PAWL_HOME: folder, PAWL_LEDGER: location });
  process.chdir(folder);
  // A run records its workflow's path. A relative one finds the file wherever a test puts it.
  const workflow = { ...(await release.loadWorkflow("shop.yaml")), path: "shop.yaml" };
  const ledger = await release.openLedger();

  const tokens = {
    operator: await json("token", "create", "--role", "operator"),
    agent: await json("token", "create", "--role", "agent", "--workflow", "shop"),
    pinned: await json("token", "create", "--role", "agent", "--run", "half-way"),
    revoked: await json("token", "create", "--role", "operator"),
  };
  await pawl("token", "revoke", tokens.revoked.id);

  for (const [run, play] of Object.entries(RUNS)) {
    const [clientSide, transport] = InMemoryTransport.createLinkedPair();
    const served = await release.serve({ workflow, ledger, transport, run, view: "dynamic" });
    const client = new Client({ name: "agent", version: "1.0.0" });
    await client.connect(clientSide);
    const call = (name, args = {}) => client.callTool({ name, arguments: args }, undefined, { timeout: 3_600_000 });
    await call("identify", { name: run });
    await play(call, model);
    if (!run.startsWith("killed")) await served.close();
  }

  const steps = Object.fromEntries((await json("runs")).map(({ name, step }) => [name, step]));
  await snapshot(inRelease(`stored/${name}`));
  return { digest: workflow.digest, tokens, steps };
}

async function backUp(location, target) {
  rmSync(target, { force: true });
  await new Database(location, { readonly: true }).backup(target);
}

/** Plain SQL, less the lines that belong to one version of psql or of the server. */
function dump(url, target) {
  const text = execFileSync("pg_dump", ["--inserts", "--no-owner", "--no-privileges", url], { encoding: "utf8" });
  writeFileSync(target, text.replace(/^(?:(?:--|\\|SET ).*)?\n/gm, ""));
}

/** The flags of each command, read from its help. */
async function flagsOf(...command) {
  const help = await pawl(...command, "--help");
  const own = command.length ? [[command.join(" "), help.match(/(?<=^ {2}(?:-\w, )?)--[\w-]+/gm) ?? []]] : [];
  const listed = command.length ? (help.split("Commands:\n")[1]?.split("\n\n")[0] ?? "") : help;
  const names = (listed.match(/(?<=^ {2})[a-z]+(?= )/gm) ?? []).filter((name) => !["help", "pawl"].includes(name));
  for (const name of names) own.push(...(await flagsOf(...command, name)));
  return own;
}

mkdirSync(inRelease("stored"), { recursive: true });
const answers = await runProgram(dist, join(scratch, "program"));
save(
  "fields.json",
  Object.fromEntries(Object.entries(answers).map(([name, value]) => [name, fieldsOf(value).join(" ")])),
);
save("flags.json", Object.fromEntries((await flagsOf()).map(([command, flags]) => [command, flags.join(" ")])));

const postgres = await startPostgres();
try {
  const [file, url] = [join(scratch, "ledger.db"), await postgres.createDatabase()];
  save("ledgers.json", {
    sqlite: await makeLedger("ledger.sqlite", file, (target) => backUp(file, target)),
    postgres: await makeLedger("ledger.sql", url, (target) => dump(url, target)),
  });
} finally {
  await postgres.remove();
  rmSync(scratch, { recursive: true });
}
// The runs that were caught at work never finish.
process.exit(0);
