import { readFileSync } from "node:fs";
import { fileURLToPath, pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { inProject, sandbox } from "../support/sandbox.js";

const SCREEN = ["src/tui/", "node_modules/ink/", "node_modules/react/"];
const NOT_FOR_SERVING = [...SCREEN, "src/daemon/", "src/operator/", "node_modules/hono/", "node_modules/ai/"];

/** The environment that records which files a process loads, and the reader of that record. */
function recorder(box) {
  const hooks = `import { appendFileSync } from "node:fs";
    export function load(url, context, next) {
      appendFileSync(${JSON.stringify(box.path("loaded.txt"))}, url + "\\n");
      return next(url);
    }`;
  box.write("hooks.mjs", hooks);
  const register = 'import { register } from "node:module"; register("./hooks.mjs", import.meta.url);';
  const env = { NODE_OPTIONS: `--import ${pathToFileURL(box.write("register.mjs", register))}` };

  /** Which of these folders had a module in a chunk that was loaded. The bundler names each in a comment. */
  const loadedOf = (folders) => {
    const urls = readFileSync(box.path("loaded.txt"), "utf8").split("\n");
    const chunks = urls.filter((url) => url.startsWith(pathToFileURL(inProject("dist")).href));
    const files = [inProject("dist/core.cjs"), ...chunks.map((url) => fileURLToPath(url))];
    const names = files.flatMap((file) => readFileSync(file, "utf8").match(/^\/\/ \S+$/gm) ?? []);
    return folders.filter((folder) => names.some((name) => name.includes(folder)));
  };
  return { env, loadedOf };
}

test("pawl serve loads none of the terminal view, the daemon, the operator API or the models", async () => {
  const box = sandbox();
  const { env, loadedOf } = recorder(box);
  const agent = await box.connect(box.workflow({ states: { open: { tools: { look: { use: "up.echo" } } } } }), { env });
  expect(await agent.call("look", { text: "hello" })).toMatchObject({ outcome: "success" });
  const needed = ["src/server/", "node_modules/xstate/"];
  expect(loadedOf([...needed, ...NOT_FOR_SERVING])).toEqual(needed);
});

test("pawl --help lists the terminal view without loading it", async () => {
  const box = sandbox();
  const { env, loadedOf } = recorder(box);
  expect((await box.pawl("--help", { env })).stdout).toMatch(/tui +watch and steer/);
  expect(loadedOf(["src/cli/commands/tui", ...SCREEN])).toEqual(["src/cli/commands/tui"]);
});

test("pawl tui says so when there is no terminal", async () => {
  expect(await sandbox().pawl("tui")).toEqual({
    code: 2,
    stdout: "",
    stderr: expect.stringMatching(/^error: pawl tui needs a terminal.*\nhint: .*ssh -t/),
  });
});
