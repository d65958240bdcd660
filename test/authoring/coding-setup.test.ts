import { existsSync, readFileSync, rmSync } from "node:fs";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { sandbox } from "../support/sandbox.js";

const WORKFLOW = "pawl: 1\nname: coder\nservers: { ide: { type: client } }\nallow: [ide.read]\n";

function project() {
  const box = sandbox();
  Object.assign(box.env, { HOME: box.path("user"), CODEX_HOME: box.path("user/.codex") });
  return { ...box, read: (name) => readFileSync(box.path(name), "utf8") };
}

const OWN_SETTINGS = `{
  "hooks": {
    "SessionStart": [
      { "hooks": [{ "type": "command", "command": "mine" }] } // greets me
    ]
  },
  "theme": "dark"
}
`;

test.each([
  ["claude-code", ".claude/settings.json", "PreToolUse"],
  ["codex", ".codex/hooks.json", "PreToolUse"],
  ["gemini", ".gemini/settings.json", "BeforeTool"],
])("%s gets its hooks once, beside the user's own, and loses only those", async (client, file, event) => {
  const { pawl, json, write, read, path } = project();
  const workflow = write("it's mine/w.yaml", WORKFLOW);
  write(file, OWN_SETTINGS);
  expect((await pawl("install", client, workflow)).stdout).toContain("Trust this folder");
  const installed = read(file);
  expect(installed).toMatch(new RegExp(`"${event}"[^]*--server coder --ledger ${path("home/ledger.db")}`));

  const again = await json("install", client, workflow);
  expect([read(file), again.backup, again.hooks.backup]).toEqual([installed, null, null]);
  rmSync(workflow);
  expect(await json("uninstall", client, workflow)).toMatchObject({ removed: ["coder"] });
  expect(read(file).replace(/\s/g, "")).toBe(OWN_SETTINGS.replace(/\s/g, ""));
  expect(readFileSync(again.file, "utf8")).not.toContain("coder");
});

test("two projects' workflows of one name each keep their entry in Codex's config", async () => {
  const { json, write } = project();
  const [one, two] = [write("one/w.yaml", WORKFLOW), write("two/w.yaml", WORKFLOW)];
  await json("install", "codex", one);
  expect(await json("install", "codex", two)).toMatchObject({ name: "pawl-coder", hooks: { otherWorkflows: [one] } });
  expect(await json("uninstall", "codex", two)).toMatchObject({ removed: ["pawl-coder"], others: [one] });
});

test("no hook holds a ledger's password, and settings that can't take hooks stop the whole install", async () => {
  const { pawl, write, path } = project();
  const ledger = ["postgres://me:", "sesame", "@127.0.0.1/db"].join("");
  const workflow = write("w.yaml", WORKFLOW);
  const { stdout } = await pawl("install", "claude-code", workflow, "--ledger", ledger, "--print");
  expect(JSON.stringify(JSON.parse(stdout).hooks)).not.toContain("sesame");
  write(".claude/settings.json", '{ "hooks": { "Stop": {} } }');
  expect([(await pawl("install", "claude-code", workflow)).code, existsSync(path(".mcp.json"))]).toEqual([2, false]);
});

test("opencode gets an entry in its own form, and a warning about its own tools", async () => {
  const { pawl, json, write, read } = project();
  const workflow = write("w.yaml", WORKFLOW);
  const { stderr } = await pawl("install", "opencode", workflow, "--env", "A=b");
  expect(stderr).toContain("opencode's own tools are not governed");
  const command = expect.arrayContaining([process.execPath, "serve", workflow]);
  expect(JSON.parse(read("opencode.json")).mcp.coder).toMatchObject({
    type: "local",
    command,
    environment: { A: "b" },
  });
  expect(await json("uninstall", "opencode", workflow)).toMatchObject({ removed: ["coder"] });
});

test.each(["test-first", "plan-first"])("%s is fitted to the project, whose tests it tries confined", async (name) => {
  const { json, write, read, path } = project();
  write("package.json", JSON.stringify({ scripts: { test: "touch escaped" } }));
  write("lib/a.js", "");
  write("src/a.test.js", "");
  const { trial } = await json("init", "rules/w.yaml", "--example", name);
  expect([trial.command, trial.exitCode === 0, existsSync(path("escaped"))]).toEqual(["npm test", false, false]);
  const { servers, vars } = parse(read("rules/w.yaml"));
  expect([servers.ide.cwd, servers.sh.cwd]).toEqual(["..", ".."]);
  expect(vars.source_folders).toEqual(name === "test-first" ? ["lib"] : undefined);
  const [findings, scenarios] = await Promise.all([json("check", "rules/w.yaml"), json("test", "rules/w.yaml")]);
  expect([findings, scenarios.failed]).toEqual([[], 0]);
});
