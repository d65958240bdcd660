// A user's program, written against the first release: its library, commands and routes. Add to it, and change nothing.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { InMemoryTransport } from "@modelcontextprotocol/sdk/inMemory.js";
import { ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import * as z from "zod";
import { installProject } from "./setting.js";

/** Uses the build in `dist`, and resolves to all that it answered, by the name of the request. */
export async function runProgram(dist, folder) {
  const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith("PAWL_"));
  const env = { ...Object.fromEntries(inherited), ...installProject(folder), PAWL_HOME: join(folder, "home") };
  const answers = await useLibrary(createRequire(import.meta.url)(join(dist, "index.js")), folder, env);

  async function pawl(line, exitCode = 0) {
    const args = [join(dist, "pawl.js"), ...line.split(" "), "--json"];
    const { code, stdout, stderr } = await new Promise((resolve) => {
      execFile(process.execPath, args, { cwd: folder, env }, (error, stdout, stderr) =>
        resolve({ code: error?.code ?? 0, stdout, stderr }),
      );
    });
    assert.equal(code, exitCode, `pawl ${line}\n${stdout}${stderr}`);
    answers[`pawl ${line}`] = JSON.parse(stdout);
    return answers[`pawl ${line}`];
  }

  writeFileSync(join(folder, "wrong.yaml"), "pawl: 1\nname: wrong\nalow: []\n");
  writeFileSync(join(folder, "episodes.jsonl"), '{"id": "a", "calls": [{"tool": "quota", "arguments": {}}]}\n');
  await pawl("check wrong.yaml --offline", 1);
  await pawl("test words.yaml");
  await pawl("prove words.yaml");
  await pawl("replay words.yaml episodes.jsonl", 1);
  await pawl("tools words.yaml");
  await pawl('call shop.yaml identify {"name":"ada"} --run ticket --goal Help. --var customer=bob');
  await pawl('call shop.yaml refund {"amount":5} --run ticket', 3);
  for (const line of ["runs --status waiting", "show ticket", "log ticket", "approvals", "verify"]) await pawl(line);

  const { token } = await pawl("token create --role operator");
  const { url } = await pawl("daemon start shop.yaml --port 0");
  try {
    await useRoutes(url, token, answers);
  } finally {
    await pawl("daemon stop");
  }
  return answers;
}

async function useLibrary({ defineTool, defineWorkflow, loadWorkflow, openLedger, PawlError, serve }, folder, env) {
  const answers = {};
  const ledger = await openLedger(join(folder, "library.db"));
  async function session(options, use) {
    const [clientSide, transport] = InMemoryTransport.createLinkedPair();
    const pawl = await serve({ ledger, transport, ...options });
    const client = new Client({ name: "program", version: "1.0.0" }, { capabilities: { elicitation: {} } });
    client.setRequestHandler(ElicitRequestSchema, () => ({ action: "accept" }));
    await client.connect(clientSide);
    await use((name, args = {}) => client.callTool({ name, arguments: args })).finally(() => pawl.close());
  }

  const words = await loadWorkflow(join(folder, "words.yaml"), { env });
  await session({ workflow: words, view: "dynamic" }, async (call) => {
    assert.equal((await call("marks"))._meta.pawl.outcome, "success");
    assert.equal((await call("rules"))._meta.pawl.outcome, "success");
    answers["refused call"] = await call("quota", { quota: 5 });
    assert.match(answers["refused call"].content[0].text, /Over the quota/);
    assert.equal((await call("quota", { quota: 4 }))._meta.pawl.status, "succeeded");
  });

  const workflow = defineWorkflow(
    {
      pawl: 1,
      name: "adding",
      description: "Adds.",
      vars: { base: 0 },
      initial: "open",
      states: {
        open: {
          tools: {
            add: { use: "local.add", with: { to: "${{ vars.base }}" }, approval: { by: "user" }, goto: "done" },
          },
        },
        done: { final: "success" },
      },
    },
    { directory: folder, env },
  );
  const input = z.object({ n: z.number(), to: z.number() });
  const add = defineTool({
    description: "Adds.",
    input,
    run: ({ n, to }, { signal }) => ({ sum: n + to, aborted: signal.aborted }),
  });
  const hooks = {
    onEnter: (event) => Object.assign(answers, { onEnter: event }),
    onExit: (event) => Object.assign(answers, { onExit: event }),
  };
  const start = { run: "sum", goal: "Add.", vars: { base: 40 } };
  await session({ workflow, tools: { add }, hooks, view: "fixed", ...start }, async (call) => {
    answers.pawl_status = await call("pawl_status");
    answers.pawl_call = await call("pawl_call", { tool: "add", arguments: { n: 2 } });
    assert.deepEqual(answers.pawl_call._meta.pawl.result, { sum: 42, aborted: false });
  });
  await ledger.close();

  assert.throws(
    () => defineWorkflow({ pawl: 1 }),
    (error) => error instanceof PawlError && error.code === "invalid_workflow",
  );
  const { name, description, digest } = workflow;
  return { ...answers, workflow: { name, description, digest }, ledger: { location: ledger.location } };
}

async function useRoutes(url, token, answers) {
  async function api(route, body, { id = "", status = 200 } = {}) {
    const [method, path] = route.replace(":id", id).split(" ");
    const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };
    const response = await fetch(`${url}/api/${path}`, { method, headers, body: body && JSON.stringify(body) });
    const text = await response.text();
    assert.equal(response.status, status, `${route}\n${text}`);
    answers[route] = path.endsWith("export") ? parseLines(text) : JSON.parse(text);
    return answers[route];
  }

  const [approval] = await api("GET approvals");
  for (const path of ["runs?workflow=shop&limit=5", "inbox", "workflows", "events", "verify?run=ticket"])
    await api(`GET ${path}`);
  for (const part of ["", "/diagram", "/steps/last"]) await api(`GET runs/ticket${part}`);
  await api("GET runs/absent", undefined, { status: 404 });
  await api("POST approvals/:id/deny", { reason: "No." }, approval);
  await api("POST runs/ticket/freeze", { reason: "Checking." });
  await api("POST runs/ticket/rollback", { to: 1, writes: "force" });
  await api("POST runs/ticket/resume", { to: "escalated" });
  await api("POST runs/ticket/act", { tool: "absent", arguments: {} });
  await api("POST runs/ticket/resolve", { done: false }, { status: 409 });
  await api("POST runs/ticket/cancel", { reason: "Over." });
  await api("GET runs/ticket/events?after=0&limit=100");
  await api("GET runs/ticket/export");
  const made = await api("POST tokens", { role: "agent", workflow: "shop", run: "ticket" }, { status: 201 });
  await api("GET tokens");
  await api("DELETE tokens/:id", undefined, made);
  await api("POST prune", { olderThan: "30d" });
  await api("POST goals", { workflow: "shop", goal: "Help.", model: "absent", run: "goal", vars: {} }, { status: 400 });
}

export function parseLines(text) {
  return text
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
}

/** The path and type of each value in an answer, such as `.events[].step:number`. A null has only its path. */
export function fieldsOf(value, path = "") {
  if (value === null) return [`${path}:`];
  if (Array.isArray(value))
    return [...new Set([`${path}:list`, ...value.flatMap((item) => fieldsOf(item, `${path}[]`))])];
  if (typeof value !== "object") return [`${path}:${typeof value}`];
  return Object.entries(value).flatMap(([key, inner]) =>
    inner === undefined ? [] : fieldsOf(inner, `${path}.${key}`),
  );
}
