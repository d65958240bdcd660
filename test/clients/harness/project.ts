import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { promisify } from "node:util";
import { onTestFinished } from "vitest";
import { CLIENTS } from "./clients.js";
import { listen, startModel } from "./model.js";

export const PAWL = resolve("dist/pawl.js");

const FILES = {
  "package.json": { name: "sums", type: "module", scripts: { test: "vitest run" } },
  "vitest.config.js": "export default {};",
  ".gitignore": "node_modules\n.env\n",
  ".env": "PASSWORD=sesame\n",
  "src/one.js": "export const one = 1;",
  "test/one.test.js": 'import { test } from "vitest";\ntest("loads", () => import("../src/one.js"));',
};

function writeAll(folder, files) {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), typeof content === "string" ? content : JSON.stringify(content));
  }
}

/** A registry with one package, `two`. */
async function startRegistry(folder) {
  writeAll(folder, { "package/package.json": { name: "two", version: "1.0.0" } });
  const { stdout: tarball } = await promisify(execFile)("tar", ["-cz", "package"], { cwd: folder, encoding: "buffer" });
  const registry = await listen(({ url }, response) => {
    if (url === "/two.tgz") return response.end(tarball);
    if (url !== "/two") return response.writeHead(404).end();
    const versions = { "1.0.0": { name: "two", version: "1.0.0", dist: { tarball: `${registry.url}/two.tgz` } } };
    response.end(JSON.stringify({ name: "two", "dist-tags": { latest: "1.0.0" }, versions }));
  });
  onTestFinished(registry.close);
  return registry.url;
}

/** A project that tests with vitest and commits with git, and a fresh home, set up as the manual says. */
export async function setUpProject(clientName, example) {
  const client = CLIENTS[clientName];
  const root = mkdtempSync(resolve("work", `${clientName}-`));
  const [project, home] = [join(root, "project"), join(root, "home")];
  writeAll(project, FILES);
  writeAll(home, {
    ".gitconfig": "[user]\nname = Test\nemail = test@example.com\n",
    ".npmrc": `registry=${await startRegistry(root)}/\n`,
    ...client.homeFiles?.(project),
  });
  const env = { PATH: process.env.PATH, HOME: home };
  const run = async (command, ...args) => (await promisify(execFile)(command, args, { cwd: project, env })).stdout;
  const pawl = async (...args) => JSON.parse(await run(process.execPath, PAWL, ...args, "--json"));

  await run("git", "init");
  const made = await pawl("init", "--example", example);
  const { name: server } = await pawl("install", clientName, "workflow.yaml");
  await run("sh", "-c", "git add -A && git commit -m Begin");

  const path = (name) => join(project, name);
  const read = (name) => (existsSync(path(name)) ? readFileSync(path(name), "utf8") : undefined);

  /** Starts the client, and resolves at its first request to the model. */
  async function chat(prompt) {
    const model = await startModel(client.api);
    const { command, env: own } = client.launch({ url: model.url, home, project, prompt });
    const options = { cwd: project, env: { ...env, ...own }, stdio: ["ignore", "ignore", "pipe"], detached: true };
    const child = spawn(command[0], command.slice(1), options);
    let stderr = "";
    child.stderr.on("data", (chunk) => (stderr += chunk));
    const exitCode = once(child, "exit").then(([code]) => {
      for (const each of [model.main, model.subAgent])
        each.fail(new Error(`${clientName} ended: ${stderr.slice(-2000)}`));
      return code;
    });
    onTestFinished(() => {
      if (child.exitCode === null && child.signalCode === null) process.kill(-child.pid, "SIGKILL");
      model.close();
    });
    await model.main.next();
    return { ...model, exitCode };
  }

  return { client, server, made, run, pawl, path, read, chat };
}
