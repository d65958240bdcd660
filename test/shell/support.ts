import { execFileSync, spawnSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { sandbox } from "../support/sandbox.js";

/** Under CI=true it is always true, so that a missing sandbox fails the tests. */
export const hasSandbox =
  process.env.CI === "true" || spawnSync("bwrap", ["--unshare-all", "--ro-bind", "/", "/", "socat", "-V"]).status === 0;
if (!hasSandbox) console.warn("Skipping the confined shell's tests. Install bubblewrap and socat to run them.");

/** A git project with a home folder beside it, and a workflow whose server `sh` is a shell. */
export function project(definition, shell = {}) {
  const box = sandbox();
  box.env.HOME = box.path("user");
  for (const name of ["XDG_CONFIG_HOME", "CODEX_HOME", "CLAUDE_CONFIG_DIR"]) delete box.env[name];
  box.write("user/.gitconfig", "[user]\nname = Test\nemail = test@example.com\n");
  const write = (name, text) => box.write(`app/${name}`, text);
  write("src/a.txt", "a");
  execFileSync("git", ["init", "--quiet", box.path("app")]);
  const servers = { sh: { type: "shell", ...shell }, ...definition.servers };
  const workflow = box.workflow({ states: { work: {} }, ...definition, servers }, "app/workflow.json");
  const path = (name) => box.path(`app/${name}`);
  return { box, workflow, write, path, read: (name) => readFileSync(path(name), "utf8") };
}

export const shellTool = (bound = {}, more = {}) => ({ use: "sh.run", with: bound, ...more });

/** The result of a command that must have been run. */
export async function run(agent, tool, command) {
  const { raw, text } = await agent.call(tool, command === undefined ? {} : { command });
  if (raw.isError) throw new Error(text);
  return JSON.parse(raw.content[0].text);
}

/** A `sleep` that no other test has, and a way to count its processes. */
export function uniqueSleep() {
  const seconds = `600.${String(Math.random()).slice(2)}`;
  const isIt = (pid) => {
    try {
      return readFileSync(`/proc/${pid}/cmdline`, "utf8") === `sleep\0${seconds}\0`;
    } catch {
      return false;
    }
  };
  return { sleep: `sleep ${seconds}`, count: () => readdirSync("/proc").filter(isIt).length };
}
