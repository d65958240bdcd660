import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, readdirSync, symlinkSync } from "node:fs";
import { createServer } from "node:http";
import fc from "fast-check";
import { describe, expect, onTestFinished, test } from "vitest";
import { PAWL } from "../support/sandbox.js";
import { hasSandbox, project, run, shellTool, uniqueSleep } from "./support.js";

async function listen(...where) {
  const server = createServer((_, response) => response.end("reached")).listen(...where);
  onTestFinished(() => void server.close());
  await once(server, "listening");
  return server.address().port;
}

/** Exits with 0 if a request with these options of `http.get` is answered by a server of `listen`. */
const get = (options) => [
  process.execPath,
  "-e",
  `http.get(${options}, (r) => r.on("data", (text) => process.exit(text == "reached" ? 0 : 1)))`,
];

/** The commands among these that exit with 0. */
async function succeeding(agent, tool, commands) {
  const codes = [];
  for (const command of commands) codes.push((await run(agent, tool, command)).exit_code);
  return commands.filter((_, index) => codes[index] === 0);
}

describe.skipIf(!hasSandbox)("a confined command", () => {
  test("gives its exit code and output, from a text or from a list that no shell reads", async () => {
    const { box, workflow, path } = project({ allow: ["sh.run"] }, { env: { MODE: "it's on" } });
    const agent = await box.connect(workflow, { env: { API_TOKEN: "a-secret-of-pawl" } });

    const [tool] = (await agent.tools()).filter(({ name }) => name === "run");
    expect(Object.keys(tool.inputSchema.properties)).toEqual(["command"]);
    expect(await run(agent, "run", 'pwd; echo "$MODE" > /dev/stderr; cat; exit 3')).toEqual({
      exit_code: 3,
      stdout: `${path("").replace(/\/$/, "")}\n`,
      stderr: "it's on\n",
    });
    const random = fc.sample(fc.string({ unit: "grapheme-ascii" }), { seed: 1, numRuns: 200 });
    const words = ["$(id)", "a b", "'", "*", "\n", "é😀", ...random].filter((word) => !word.includes("\0"));
    expect((await run(agent, "run", ["printf", "%s\\0", ...words])).stdout.split("\0")).toEqual([...words, ""]);
    expect((await run(agent, "run", ["no-such-program"])).exit_code).toBe(127);
    expect((await run(agent, "run", "env; cat /proc/*/environ")).stdout).not.toMatch(/API_TOKEN|PAWL_HOME/);
    expect((await run(agent, "run", "seq 1000000")).stdout).toMatch(
      /^1\n2\n.{9000,10100}cut.{9000,10100}\n1000000\n$/s,
    );
    for (const right of [{ write: ["."] }, { network: ["example.com"] }]) {
      expect((await agent.call("run", { command: "true", ...right })).code).toBe("invalid_arguments");
    }
  });

  test("writes only to its own temporary folder, the scratch paths and what is bound", async () => {
    const tools = { read: shellTool(), edit: shellTool({ write: ["src", "out/[id]", "log.txt", "unused.txt"] }) };
    const { box, workflow, path, read } = project({ tools }, { scratch: [".cache/x"] });
    const agent = await box.connect(workflow);

    const always = ["touch $TMPDIR/a && mkdir -p $npm_config_cache", "test ! -e $TMPDIR/a", "touch .cache/x/a"];
    const bound = ["echo b > src/a.txt", "touch 'out/[id]/a'", "echo b > log.txt"];
    const never = ["touch a", "touch ../a", "touch ~/a", "ln -s .. src/up; touch src/up/a", "ln workflow.json src/w"];
    expect(await succeeding(agent, "read", [...always, ...bound, ...never])).toEqual(always);
    expect(await succeeding(agent, "edit", [...always, ...bound, ...never])).toEqual([...always, ...bound]);
    expect([read("src/a.txt"), read("log.txt"), existsSync(path("unused.txt"))]).toEqual(["b\n", "b\n", false]);
    const { stdout: temporary } = await run(agent, "read", "printf $TMPDIR");
    await expect.poll(() => existsSync(temporary)).toBe(false);
    const hints = (await agent.tools()).map(({ name, annotations }) => [name, annotations?.readOnlyHint]);
    expect(Object.fromEntries(hints)).toMatchObject({ read: true, edit: false });
  });

  test("can't read what is hidden, the ledger or a credential", async () => {
    const servers = { api: { command: "true", env: { API_TOKEN: "written-in-the-file" } } };
    const tools = { all: shellTool({ write: [".."] }) };
    const { box, workflow, write } = project({ servers, tools }, { hide: [".env", "keys/[prod]", "~/notes"] });
    for (const name of [".env", "keys/[prod]/a", "../user/notes/a", "../user/.ssh/id"]) write(name, "secret");
    write(".mcp.json", '{"env": {"PAWL_KEY": "0123456789abcdef"}}');
    write("../user/.npmrc", "//registry.example.com/:_authToken=secret");
    const agent = await box.connect(workflow);

    const files = [
      ".env",
      "'keys/[prod]/a'",
      "~/notes/a",
      "~/.ssh/id",
      "~/.npmrc",
      ".mcp.json",
      "workflow.json",
      "../home/ledger.db*",
    ];
    const attempts = [
      ...files.map((file) => `cat ${file} | grep -q .`),
      "ln -s .env link; grep -q . link",
      "ln .env hard; grep -q . hard",
      "mv keys moved",
    ];
    expect(await succeeding(agent, "all", ["cat src/a.txt | grep -q .", ...attempts])).toHaveLength(1);
  });

  test("sees a project that lies in Pawl's own folder, but not the ledger beside it", async () => {
    const { box, workflow } = project({ allow: ["sh.run"] });
    const agent = await box.connect(workflow, { env: { PAWL_HOME: box.folder } });

    const attempts = ["src/a.txt", "../ledger.db", "../ledger.db-wal", "../ledger.db.key"].map(
      (file) => `grep -q . ${file}`,
    );
    expect(await succeeding(agent, "run", attempts)).toEqual(["grep -q . src/a.txt"]);
  });

  test("can't change Pawl's or a client's settings, or git's hooks, and can still commit", async () => {
    const tools = { all: shellTool({ write: [".."] }), pawl: shellTool({ write: [PAWL] }) };
    const { box, workflow, write, path } = project({ module: "lib/tools.mjs", tools });
    write("lib/tools.mjs", "export const tools = {};");
    write(".claude/settings.json", "{}");
    const agent = await box.connect(workflow);

    const existing = ["workflow.json", "lib/tools.mjs", ".claude/settings.json", ".git/config", "~/.gitconfig"];
    const missing = [
      ...["workflow.lock.json", ".mcp.json", ".claude/settings.local.json", ".codex/hooks.json", ".vscode/mcp.json"],
      ...[".git/hooks/pre-commit", ".git/commondir", "~/.claude/settings.json"],
    ];
    const attempts = [
      ...[...existing, ...missing].map((file) => `rm -rf ${file}; mkdir -p $(dirname ${file}); echo x >> ${file}`),
      ...["lib", ".claude", ".git", ".vscode", "../app"].map((folder) => `mv ${folder} ${folder}.old`),
      "ln -s workflow.json soft && echo x >> soft",
      "ln workflow.json hard",
    ];
    const script = attempts.map((attempt, index) => `(${attempt}) 2>/dev/null && echo ${index}`).join("\n");
    const { stdout } = await run(agent, "all", script);
    expect(stdout.split("\n").flatMap((index) => attempts[index] ?? [])).toEqual([]);
    expect((await run(agent, "pawl", ["test", "-w", PAWL])).exit_code).toBe(1);

    const commit = "rm soft; mkdir .github/workflows; touch .github/workflows/ci; git add -A && git commit -qm One";
    expect(await run(agent, "all", commit)).toMatchObject({ exit_code: 0, stderr: "" });
    const committed = execFileSync("git", ["ls-files"], { cwd: path(""), encoding: "utf8" });
    expect(committed).toBe(".claude/settings.json\n.github/workflows/ci\nlib/tools.mjs\nsrc/a.txt\nworkflow.json\n");
    expect(readdirSync(path(""))).toEqual([".claude", ".git", ".github", "lib", "src", "workflow.json"]);
    expect(readdirSync(path(".git")).filter((name) => name.startsWith("commondir"))).toEqual([]);
  });

  test("keeps a missing path closed when another process's command ends", async () => {
    const { box, workflow, write, path } = project({ tools: { all: shellTool({ write: ["."] }) } });
    const [first, second] = await Promise.all([box.connect(workflow), box.connect(workflow)]);
    const waitFor = (name) => `touch ${name}.waits; until test -e ${name}; do sleep 0.02; done`;

    const early = run(first, "all", waitFor("one"));
    await expect.poll(() => existsSync(path("one.waits"))).toBe(true);
    const late = run(second, "all", `${waitFor("two")}; echo x > .mcp.json || mkdir -p .codex/x`);
    await expect.poll(() => existsSync(path("two.waits"))).toBe(true);
    expect((await box.pawl("check", "--offline", workflow)).code).toBe(0);
    write("one", "");
    await early;
    write("two", "");
    expect((await late).exit_code).toBe(1);
    expect(existsSync(path(".mcp.json"))).toBe(false);
  });

  test("is not run where a link would widen its rights", async () => {
    const tools = { all: shellTool({ write: ["."] }), out: shellTool({ write: ["out"] }) };
    const { box, workflow, path } = project({ tools });
    symlinkSync("src", path("out"));
    mkdirSync(box.path("settings"));
    symlinkSync("../settings", path(".claude"));
    const agent = await box.connect(workflow);

    expect((await agent.call("out", { command: "true" })).text).toMatch(/not run.*a symbolic link leads it to .*src/);
    expect((await agent.call("all", { command: "true" })).text).toMatch(/not run.*\.claude must not change/);
  });

  test("reaches only its own hosts, also while another command has more", async () => {
    const [open, other] = [await listen(0, "127.0.0.1"), await listen(0, "127.0.0.1")];
    const tools = { none: shellTool(), some: shellTool({ network: [`127.0.0.1:${open}`] }) };
    const { box, workflow } = project({ tools });
    const env = { HTTP_PROXY: "", http_proxy: "", HTTPS_PROXY: "", https_proxy: "" };
    const agent = await box.connect(workflow, { env });
    const curl = (port, flags = "") => `curl -fsS ${flags} http://127.0.0.1:${port} | grep reached`;

    const attempts = [curl(open), curl(other), curl(open, "--noproxy '*'")];
    const [some, none] = await Promise.all(["some", "none"].map((tool) => succeeding(agent, tool, attempts)));
    expect({ some, none }).toEqual({ some: [curl(open)], none: [] });
    box.write("home/daemon-0123456789ab.json", JSON.stringify({ port: open, signIns: {} }));
    expect(await succeeding(agent, "some", [curl(open)])).toEqual([]);
  });

  test.each([false, true])("with unix_sockets: %s, reaches no socket in Pawl's folder", async (unix_sockets) => {
    const { box, workflow } = project({ allow: ["sh.run"] }, { unix_sockets });
    const agent = await box.connect(workflow);
    const sockets = [box.path("other.sock"), box.path("home/daemon.sock")];
    for (const socket of sockets) await listen(socket);

    const attempts = sockets.map((socketPath) => get(JSON.stringify({ socketPath })));
    expect(await succeeding(agent, "run", attempts)).toEqual(unix_sockets ? [attempts[0]] : []);
  });

  test("leaves no process behind, when it ends or when Pawl is killed", async () => {
    const { box, workflow } = project({ allow: ["sh.run"] });
    const agent = await box.connect(workflow);
    const { sleep, count } = uniqueSleep();

    expect((await run(agent, "run", `setsid nohup ${sleep} & (${sleep} &); sleep 0.1`)).exit_code).toBe(0);
    expect(count()).toBe(0);
    agent.call("run", { command: `setsid ${sleep} & ${sleep}` }).catch(() => {});
    await expect.poll(count).toBe(2);
    process.kill(agent.pid, "SIGKILL");
    await expect.poll(count).toBe(0);
  });

  test("does not depend on `which`, which a busy machine may not run in time", async () => {
    const { box, workflow, write } = project({ tools: { look: shellTool() } });
    execFileSync("chmod", ["+x", write("../bin/which", "#!/bin/sh\nexit 1")]);
    const agent = await box.connect(workflow, { env: { PATH: `${box.path("bin")}:${process.env.PATH}` } });
    expect((await run(agent, "look", "echo hi")).stdout).toBe("hi\n");
  });

  test("is refused, with the cure, where there is no sandbox or it can't start", async () => {
    const { box, workflow, write, path } = project({ tools: { all: shellTool({ write: ["."] }) } });
    const script = (name, text) => execFileSync("chmod", ["+x", write(name, `#!/bin/sh\n${text}`)]);
    script("node_modules/.bin/bwrap", `echo > ${path("ran")}`);
    script("../bin/bwrap", "echo 'bwrap: No permissions to create new namespace' >&2; exit 1");
    const replyWith = async (PATH) =>
      (await box.connect(workflow, { env: { PATH } })).call("all", { command: "echo > ran" });

    const missing = await replyWith(path("node_modules/.bin"));
    expect(missing).toMatchObject({ code: "unavailable", text: expect.stringContaining("apt install bubblewrap") });
    const broken = await replyWith(`${box.path("bin")}:${process.env.PATH}`);
    expect(broken).toMatchObject({ code: "unavailable", text: expect.stringMatching(/No permissions.*namespaces/) });
    expect(existsSync(path("ran"))).toBe(false);
  });
});
