// Installs the package as a stranger would, and uses each feature that needs a library or a file of its own: in a clone,
// one that the package lacks would still be found. The git case installs what is committed.
import { execFile } from "node:child_process";
import { once } from "node:events";
import { copyFileSync, existsSync, mkdtempSync, readdirSync, readFileSync, realpathSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { buffer } from "node:stream/consumers";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { callStateless } from "../daemon/rig.js";
import { hasSandbox, run, shellTool } from "../shell/support.js";
import { modelEndpoint } from "../support/model-endpoint.js";
import { hasPostgres, startPostgres } from "../support/postgres.js";
import { inProject, sandbox } from "../support/sandbox.js";
import { hostedServer, ROBOT } from "../tools/hosted.js";
import { hasTmux, openTui } from "../tui/tmux.js";
import { install, nodeAt, pack } from "./install.js";
import { weigh } from "./weight.js";

/** The oldest Node that the package allows, and the newest with long-term support. */
const PROMISED_NODES = ["20.19", "24"];
const nodes = [process.execPath, ...(process.env.MORE_NODES?.split(delimiter).filter(Boolean) ?? [])].map(nodeAt);

for (const promised of PROMISED_NODES) {
  const isGiven = nodes.some(({ version }) => version.startsWith(`${promised}.`));
  const isSkipped = !isGiven && process.env.CI !== "true";
  if (isSkipped) console.warn(`Skipping Node ${promised}. Give the path of its binary in MORE_NODES to test it.`);
  test.skipIf(isSkipped)(`Node ${promised} is among those tested`, () => expect(isGiven).toBe(true));
}

const scratch = realpathSync(mkdtempSync(join(tmpdir(), "pawl-package-")));
afterAll(() => rmSync(scratch, { recursive: true, force: true }));

let tarball: Promise<string> | undefined;
const sources = {
  "a tarball": () => (tarball ??= pack(scratch)),
  git: () => `git+${pathToFileURL(inProject(""))}`,
};
const installs = [...nodes.map((node) => ["a tarball", node.version, node]), ["git", nodes[0].version, nodes[0]]];

const ACCEPT = "application/json, text/event-stream";
const OPEN = { open: { allow: ["up.*"] } };
const DOUBLE = `{ description: "Doubles.", input: z.object({ n: z.number() }), run: ({ n }) => String(n * FACTOR) }`;
const IMPORTS = 'import { defineTool } from "pawl-mcp"; import * as z from "zod";';
const MODULES = {
  // Node's own stripping of types refuses an enum.
  "TypeScript outside any project": {
    "tools.ts": `${IMPORTS} import { Factor } from "./factor.js"; const FACTOR: number = await Factor.Two;
      export const double = defineTool(${DOUBLE});`,
    "factor.ts": "export enum Factor { Two = 2 }",
  },
  "TypeScript in a CommonJS project": {
    "tools.ts": `${IMPORTS} enum Factor { Two = 2 } const FACTOR = Factor.Two; export const double = defineTool(${DOUBLE});`,
    "package.json": '{ "type": "commonjs" }',
  },
  "TypeScript in a project of no type": {
    "tools.ts": `${IMPORTS} const FACTOR: number = 2; export const double = defineTool(${DOUBLE});`,
    "package.json": "{}",
  },
  "JavaScript outside any project": {
    "tools.js": `${IMPORTS} const FACTOR = 2; export const double = defineTool(${DOUBLE});`,
  },
  CommonJS: {
    "tools.cjs": `const { defineTool } = require("pawl-mcp"), z = require("zod"), FACTOR = 2;
      exports.double = defineTool(${DOUBLE});`,
  },
};

async function listen(onRequest) {
  const server = createServer(onRequest);
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return `127.0.0.1:${server.address().port}`;
}

describe.each(installs)("installed from %s, on Node %s", (source, version, node) => {
  const project = () => join(scratch, `${source} on ${version}`);
  const installed = (path) => join(project(), "node_modules/pawl-mcp", path);

  beforeAll(async () => {
    await install(await sources[source](), project(), node);
    if (source === "a tarball" && node === nodes[0]) {
      console.log(`An install weighs: ${weigh(project(), process.env.npm_config_cache)}.`);
    }
  });

  /** A sandbox outside the project, as with a global install. A warning of Node's, in any process, fails the test. */
  function user(env = {}) {
    const box = sandbox({ env: { ...node.env, ...env }, node: node.binary, program: installed("dist/pawl.js") });
    const warnings = box.path("warnings.txt");
    Object.assign(box.env, { HOME: box.path("user"), NODE_OPTIONS: `--redirect-warnings=${warnings}` });
    onTestFinished(() => expect(existsSync(warnings) ? readFileSync(warnings, "utf8") : "").toBe(""));
    return box;
  }

  const inTheProject = async ({ env }, ...args) =>
    (await promisify(execFile)(node.binary, args, { cwd: project(), env })).stdout;

  test("the command is linked, and the demo runs", async () => {
    expect(await inTheProject(user(), "node_modules/.bin/pawl", "demo")).toContain("refused (not_offered)");
  });

  test("the licences of the bundled libraries come with it, the page's too", () => {
    const notices = readFileSync(installed("dist/THIRD-PARTY-NOTICES.txt"), "utf8");
    for (const name of ["xstate", "pg", "ink", "react-dom"]) expect(notices).toMatch(new RegExp(`^${name} \\d`, "m"));
    expect(notices).toContain("Permission is hereby granted");
  });

  test("the examples' servers and modules load", async () => {
    const box = user();
    const examples = readdirSync(installed("examples"), { recursive: true })
      .map((path) => installed(`examples/${path}`))
      .filter((path) => path.endsWith("workflow.yaml") && /^module:|command: node/m.test(readFileSync(path, "utf8")));
    expect(examples.length).toBeGreaterThan(3);
    Object.assign(box.env, { MODEL_URL: "http://127.0.0.1/v1", MODEL: "unused" });
    for (const path of examples) expect(await box.pawl("check", path), path).toMatchObject({ code: 0, stderr: "" });

    const agent = await box.connect(installed("examples/shapes/hub-and-spoke.yaml"), { flags: [] });
    await agent.call("about_an_order");
    expect((await agent.call("get_order", { id: "A100" })).text).toContain("packing");
  });

  test.each(Object.entries(MODULES))("a module of %s borrows zod and pawl-mcp", async (_, files) => {
    const box = user();
    const [module] = Object.entries(files).map(([name, text]) => box.write(name, text));
    const agent = await box.connect(box.workflow({ servers: {}, module, states: { open: { allow: ["local.*"] } } }));
    expect((await agent.call("double", { n: 21 })).text).toContain("42");
  });

  test("a pattern is matched, a claim proved and a chart drawn", async () => {
    const box = user();
    const echo = { use: "up.echo", require: [{ that: 'args.text.matches("^a+$")', else: "Only a." }], goto: "done" };
    const file = box.workflow({ states: { open: { tools: { echo } }, done: { final: "success" } } });
    const agent = await box.connect(file);
    expect((await agent.call("echo", { text: "b" })).text).toContain("Only a.");
    expect((await agent.call("echo", { text: "aa" })).outcome).toBe("success");
    expect((await box.pawl("graph", file, "--format", "svg")).stdout).toContain("<svg");
    expect(await box.pawl("prove", installed("examples/pronto/workflow.yaml"))).toMatchObject({ code: 0 });
  });

  test.each(["openai-compatible", "openai", "anthropic"])("a minion works through %s", async (provider) => {
    const endpoint = await modelEndpoint(() => ({ output: { answer: 42 } }));
    onTestFinished(endpoint.close);
    const box = user();
    const output = { type: "object", properties: { answer: { type: "number" } }, required: ["answer"] };
    const file = box.workflow({
      models: { small: { provider, model: "tiny", url: endpoint.url, api_key: "made-up-for-the-test" } },
      vars: { answer: 0 },
      states: {
        work: { minion: {}, output, set: { answer: "${{ result.answer }}" }, next: "done" },
        done: { final: "success" },
      },
    });
    expect(await box.json("run", file, "--goal", "Answer.")).toMatchObject({ vars: { answer: 42 } });
  });

  test.each(["json", "protobuf"])("the daemon serves the cockpit and agents, and sends spans as %s", async (format) => {
    const sent = [];
    const collector = await listen(async (request, response) => {
      sent.push(`${request.headers["content-type"]} ${await buffer(request)}`);
      response.end();
    });
    const box = user({
      OTEL_EXPORTER_OTLP_ENDPOINT: `http://${collector}`,
      OTEL_EXPORTER_OTLP_PROTOCOL: `http/${format}`,
      OTEL_BSP_SCHEDULE_DELAY: "20",
    });
    const { url } = await box.json("daemon", "start", box.workflow({ states: OPEN }), "--port", "0");
    onTestFinished(() => box.pawl("daemon", "stop"));

    const page = await (await fetch(new URL("/", (await box.json("web")).url))).text();
    const script = await fetch(new URL(/<script[^>]* src="([^"]+)"/.exec(page)[1], url));
    expect(script.headers.get("content-type")).toContain("javascript");

    const { token } = await box.json("token", "create", "--role", "agent");
    const post = (body, { headers }) =>
      fetch(`${url}/mcp/test`, {
        method: "POST",
        headers: { ...headers, authorization: `Bearer ${token}`, "content-type": "application/json", accept: ACCEPT },
        body: JSON.stringify(body),
      });
    const call = async (tool, args) => (await callStateless({ post }, tool, args)).result._meta.pawl;
    const { run } = await call("pawl_start", {});
    expect((await call("pawl_call", { run, tool: "echo", arguments: { text: "hello" } })).outcome).toBe("success");
    await expect.poll(() => sent.join()).toMatch(new RegExp(`${format} .*echo`, "s"));
  });

  test.skipIf(!hasPostgres)("PostgreSQL holds the ledger", async () => {
    const postgres = await startPostgres();
    onTestFinished(postgres.remove);
    const box = user({ PAWL_LEDGER: await postgres.createDatabase() });
    const agent = await box.connect(box.workflow({ states: OPEN }));
    const { run } = await agent.call("echo", { text: "hello" });
    expect(await box.json("log", run)).toContainEqual(expect.objectContaining({ type: "call", outcome: "success" }));
    expect(existsSync(box.ledgerPath)).toBe(false);
  });

  test.skipIf(!hasTmux)("the terminal view shows a run", async () => {
    const box = user();
    const agent = await box.connect(box.workflow({ name: "watched", states: OPEN }));
    await agent.call("echo", { text: "hello" });
    onTestFinished(() => box.pawl("daemon", "stop"));
    await (await openTui(box)).shows("watched");
  });

  test("an upstream is reached through OAuth", async (context) => {
    const { url, issuer } = await hostedServer(context);
    const box = user();
    const oauth = { ...ROBOT, grant: "client_credentials", scopes: ["notes:write"], issuer };
    const agent = await box.connect(box.workflow({ servers: { up: { url, oauth } }, states: OPEN }));
    expect((await agent.call("save")).text).toContain("Saved 1");
  });

  test.skipIf(!hasSandbox)("the shell confines a command, and lets it reach its hosts", async () => {
    const host = await listen((_, response) => response.end("reached"));
    const box = user({ HTTP_PROXY: "", http_proxy: "" });
    const tools = { read: shellTool(), network: shellTool({ network: [host] }) };
    const definition = { servers: { sh: { type: "shell" } }, states: { work: { tools } } };
    const agent = await box.connect(box.workflow(definition, "app/workflow.json"));
    expect(JSON.stringify(await run(agent, "read", "touch escaped"))).toContain("Read-only file system");
    expect(JSON.stringify(await run(agent, "network", `curl -fsS http://${host}`))).toContain("reached");
  });

  test.skipIf(!hasSandbox)("an example is fitted to a project, and its hook denies an edit", async () => {
    const box = user();
    box.write("app/package.json", JSON.stringify({ scripts: { test: "true" } }));
    box.write("app/src/a.js", "");
    const options = { cwd: box.path("app") };
    const { stdout } = await box.pawl("init", "--example", "test-first", "--json", options);
    expect(JSON.parse(stdout).trial).toMatchObject({ exitCode: 0 });

    const edit = { hook_event_name: "PreToolUse", tool_name: "Write", tool_input: { file_path: "src/a.js" } };
    const input = JSON.stringify({ session_id: "chat", ...options, ...edit });
    const hook = await box.pawl("hook", "claude-code", "workflow.yaml", { ...options, input });
    expect(JSON.parse(hook.stdout).hookSpecificOutput).toMatchObject({
      permissionDecision: "deny",
      permissionDecisionReason: expect.stringContaining("State: "),
    });
  });

  test("a program compiles strictly against the published types, and runs", async () => {
    const box = user();
    copyFileSync(inProject("test/package/consumer.ts"), join(project(), "consumer.ts"));
    // The check is slow, and no Node changes its result.
    const check = node === nodes[0] ? "--strict --skipLibCheck false" : "--noCheck";
    const flags = `${check} --module nodenext --types node --typeRoots`.split(" ");
    const tsc = inProject("node_modules/typescript/bin/tsc");
    await inTheProject(box, tsc, ...flags, inProject("node_modules/@types"), "consumer.ts");
    expect(JSON.parse(await inTheProject(box, "consumer.js"))).toEqual([{ type: "text", text: "42" }]);
  });
});
