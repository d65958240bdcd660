import { execFile } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { ElicitRequestSchema, ToolListChangedNotificationSchema } from "@modelcontextprotocol/sdk/types.js";
import { onTestFinished } from "vitest";

export const inProject = (path) => fileURLToPath(new URL(`../../${path}`, import.meta.url));
export const PAWL = inProject("dist/pawl.js");
export const PRONTO = inProject("examples/pronto/workflow.yaml");

export const readJsonLines = (path) =>
  existsSync(path)
    ? readFileSync(path, "utf8")
        .split("\n")
        .filter(Boolean)
        .map((line) => JSON.parse(line))
    : [];

/**
 * A folder with a ledger of its own, and the built command pointed at it. All of it ends with the test. A concurrent
 * test passes its context's `onTestFinished`. `node` and `program` are for an installed package.
 */
export function sandbox({ env: more = {}, onFinished = onTestFinished, node = process.execPath, program = PAWL } = {}) {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "pawl-")));
  const path = (name) => join(folder, name);
  const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith("PAWL_"));
  const env = { ...Object.fromEntries(inherited), PAWL_HOME: path("home"), ...more };
  const clients = [];
  onFinished(async () => {
    await Promise.all(clients.map((client) => client.close()));
    rmSync(folder, { recursive: true, force: true });
  });

  const write = (name, text) => {
    mkdirSync(dirname(path(name)), { recursive: true });
    writeFileSync(path(name), text);
    return path(name);
  };

  /** The mock of upstream.js, as an entry of `servers`. */
  const upstream = (...flags) => ({
    command: process.execPath,
    args: [inProject("test/support/upstream.js"), ...flags],
    env: { CALLS_FILE: path("calls.jsonl"), EVENTS_FILE: path("events.jsonl") },
  });

  /** Runs the command. A last argument that is an object gives its `input`, its `cwd` and more `env`. */
  const pawl = (...args) => {
    const options = typeof args.at(-1) === "object" ? args.pop() : {};
    return new Promise((resolve) => {
      const settings = { cwd: options.cwd ?? folder, env: { ...env, ...options.env }, maxBuffer: Infinity };
      const child = execFile(node, [program, ...args], settings, (error, stdout, stderr) =>
        resolve({ code: error ? error.code : 0, stdout, stderr }),
      );
      child.stdin.on("error", () => {}).end(options.input);
    });
  };

  return {
    folder,
    env,
    node,
    program,
    path,
    write,
    upstream,
    pawl,
    ledgerPath: path("home/ledger.db"),
    /** What the mock upstream has received. */
    sent: () => readJsonLines(path("calls.jsonl")),
    json: async (...args) => JSON.parse((await pawl(...args, "--json")).stdout),

    /** Writes a workflow file, with the mock as the server `up`, that begins in its first state. */
    workflow(definition, name = "workflow.json") {
      const initial = Object.keys(definition.states)[0];
      return write(
        name,
        JSON.stringify({ pawl: 1, name: "test", servers: { up: upstream() }, initial, ...definition }),
      );
    },

    /** A real MCP client of `pawl serve`. */
    async connect(workflow, { flags = ["--tools", "dynamic"], env: own, ...clientOptions } = {}) {
      const transport = new StdioClientTransport({
        command: node,
        args: [program, "serve", workflow, ...flags],
        cwd: folder,
        env: { ...env, ...own },
        stderr: "pipe",
      });
      let stderr = "";
      transport.stderr.on("data", (chunk) => {
        stderr += chunk;
      });
      const agent = await connectAgent(transport, clientOptions);
      clients.push(agent);
      return Object.assign(agent, { pid: transport.pid, stderr: () => stderr });
    },
  };
}

/** The SDK's client on any transport, with each result spread out for short assertions. */
export async function connectAgent(transport, { name = "test-client", onElicit } = {}) {
  const client = new Client({ name, version: "1.0.0" }, { capabilities: onElicit ? { elicitation: {} } : {} });
  const agent = {
    client,
    listChanges: 0,
    tools: async () => (await client.listTools()).tools,
    names: async () => (await agent.tools()).map((tool) => tool.name),
    async call(tool, args = {}, options = undefined) {
      const result = await client.callTool({ name: tool, arguments: args }, undefined, options);
      return { ...result._meta.pawl, raw: result, text: result.content.map((block) => block.text ?? "").join("\n") };
    },
    close: () => client.close(),
  };
  client.setNotificationHandler(ToolListChangedNotificationSchema, () => {
    agent.listChanges++;
  });
  if (onElicit) client.setRequestHandler(ElicitRequestSchema, ({ params }, extra) => onElicit(params, extra));
  await client.connect(transport);
  return agent;
}
