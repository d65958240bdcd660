import { spawn } from "node:child_process";
import { cpSync, existsSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { DEFAULT_INHERITED_ENV_VARS } from "@modelcontextprotocol/sdk/client/stdio.js";
import { LATEST_PROTOCOL_VERSION, SUPPORTED_PROTOCOL_VERSIONS } from "@modelcontextprotocol/sdk/types.js";
import { expect, onTestFinished, test } from "vitest";
import { serverEnvironment } from "../../src/tools/upstream/links/environment.js";
import { inProject, sandbox } from "../support/sandbox.js";

const OPEN = { allow: ["up.*"], states: { here: {} } };
const CACHE = `core.cjs.${process.version}-${process.arch}.cache`;

/** Each of these is read at every launch. Before adding one, see whether it can be imported on demand. */
const LAUNCH_FOLDERS = "app cli common ledger minions redact runs server states stdio terminal tools workflow";
const LAUNCH_PACKAGES = `@marcbachmann/cel-js @pinojs/redact ajv ajv-formats atomic-sleep big.js commander cross-spawn
  dataloader env-paths fast-deep-equal fast-uri fastest-levenshtein is-safe-filename isexe json-schema-traverse
  on-exit-leak-free p-limit path-key picomatch pino pino-std-serializers quick-format-unescaped safe-stable-stringify
  shebang-command shebang-regex sonic-boom thread-stream which xstate yaml yocto-queue zod`;
const MOST_SCRIPT_BYTES = 2_200_000;

const hello = (protocolVersion, more = {}) => ({
  method: "initialize",
  params: { protocolVersion, capabilities: {}, clientInfo: { name: "raw", version: "1" }, ...more },
});

/** Pipes the requests into `pawl serve`, and returns their answers in the same order. */
async function answersTo(box, workflow, requests, env = {}) {
  const input = requests.map((request, id) => `${JSON.stringify({ jsonrpc: "2.0", id, ...request })}\n`).join("");
  const { stdout } = await box.pawl("serve", workflow, { input, env });
  const messages = stdout.split("\n").flatMap((line) => (line ? JSON.parse(line) : []));
  return requests.map((_, id) => messages.find((message) => message.id === id));
}

test("the script that a launch runs holds only what it is known to need", () => {
  const script = readFileSync(inProject("dist/core.cjs"), "utf8");
  const matches = (pattern) => [...new Set([...script.matchAll(pattern)].map(([, name]) => name))].sort();
  expect(matches(/^\/\/ src\/([^/]+)\//gm)).toEqual(LAUNCH_FOLDERS.split(" "));
  expect(matches(/^\/\/ .*node_modules\/((?:@[^/]+\/)?[^/]+)/gm)).toEqual(LAUNCH_PACKAGES.split(/\s+/));
  expect(script.length).toBeLessThan(MOST_SCRIPT_BYTES);
});

test("a launch under a lock runs that script from the build's cache, and loads no other chunk", async () => {
  const box = sandbox();
  const workflow = box.workflow(OPEN);
  await box.pawl("lock", workflow);
  box.write(
    "hooks.mjs",
    `import { appendFileSync } from "node:fs";
    export function load(url, context, next) {
      if (url.startsWith("file:")) appendFileSync("loaded.txt", url.split("/").at(-1) + "\\n");
      return next(url);
    }`,
  );
  const preload = box.write(
    "preload.mjs",
    `import { appendFileSync } from "node:fs";
    import { register } from "node:module";
    import { Script } from "node:vm";
    const { runInThisContext } = Script.prototype;
    Script.prototype.runInThisContext = function () {
      appendFileSync("loaded.txt", this.cachedDataRejected === false ? "cached\\n" : "compiled\\n");
      return runInThisContext.call(this);
    };
    register("./hooks.mjs", import.meta.url);`,
  );
  const env = { NODE_OPTIONS: `--import ${pathToFileURL(preload)}` };
  const [, listed] = await answersTo(box, workflow, [hello(LATEST_PROTOCOL_VERSION), { method: "tools/list" }], env);
  expect(listed.result.tools).toContainEqual(expect.objectContaining({ name: "echo" }));
  expect(readFileSync(box.path("loaded.txt"), "utf8")).toBe("pawl.js\ncore-script.js\ncached\n");
});

test("a cache that is damaged, stale or missing is not run, and a launch makes a new one", async () => {
  const box = sandbox();
  const inCopy = (name) => box.path(`copy/dist/${name}`);
  for (const name of ["pawl.js", "core-script.js", "core.cjs", CACHE]) cpSync(inProject(`dist/${name}`), inCopy(name));
  box.write("copy/package.json", '{ "type": "module" }');
  symlinkSync(inProject("node_modules"), box.path("copy/node_modules"));
  const start = (...args) => {
    const child = spawn(process.execPath, [inCopy("pawl.js"), ...args], { env: { ...box.env, NODE_OPTIONS: "" } });
    onTestFinished(() => child.kill());
    return child;
  };
  const help = async () => (await start("serve", "--help").stdout.toArray()).join("");

  const cache = readFileSync(inCopy(CACHE));
  const damaged = Buffer.from(cache).fill(0xff, cache.length >> 1);
  for (const bytes of [damaged, cache.subarray(0, 100), ""]) {
    writeFileSync(inCopy(CACHE), bytes);
    expect(await help()).toContain("ticket-42");
  }
  // V8 tells scripts apart only by their length.
  writeFileSync(inCopy(CACHE), cache);
  writeFileSync(inCopy("core.cjs"), readFileSync(inCopy("core.cjs"), "utf8").replace("ticket-42", "ticket-43"));
  expect(await help()).toContain("ticket-43");

  for (const isBrief of [true, false]) {
    rmSync(inCopy(CACHE));
    const { stdin } = start("serve", box.workflow(OPEN));
    if (isBrief) stdin.end();
    await expect.poll(() => existsSync(inCopy(CACHE))).toBe(true);
    expect(readdirSync(inCopy(""))).toHaveLength(4);
  }
  expect(await help()).toContain("ticket-43");
});

test("the handshake agrees on each revision that the SDK knows, and refuses what is malformed or unknown", async () => {
  const box = sandbox();
  const agreed = (protocolVersion) => ({ result: { protocolVersion, serverInfo: { name: "pawl" } } });
  const malformed = { error: { code: -32602, message: expect.stringContaining("clientInfo") } };
  const cases = [
    ...SUPPORTED_PROTOCOL_VERSIONS.map((revision) => [hello(revision), agreed(revision)]),
    [hello("1999-01-01"), agreed(LATEST_PROTOCOL_VERSION)],
    [{ method: "initialize" }, malformed],
    [hello(2025), malformed],
    [hello(LATEST_PROTOCOL_VERSION, { clientInfo: { name: 7, version: "1" } }), malformed],
    [hello(LATEST_PROTOCOL_VERSION, { capabilities: null }), malformed],
    [hello(LATEST_PROTOCOL_VERSION, { capabilities: { elicitation: true } }), malformed],
    [{ method: "ping" }, { result: {} }],
    [{ method: "tasks/list" }, { error: { code: -32601 } }],
  ];
  const requests = cases.map(([request]) => request);
  expect(await answersTo(box, box.workflow(OPEN), requests)).toMatchObject(cases.map(([, answer]) => answer));
});

test("a server inherits the variables that the SDK's client would pass it", () => {
  const env = Object.fromEntries(DEFAULT_INHERITED_ENV_VARS.map((name) => [name, "set"]));
  expect(serverEnvironment({}, { env, platform: process.platform })).toEqual(env);
});
