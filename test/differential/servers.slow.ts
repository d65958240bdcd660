import { spawnSync } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import { executablePath, hasChromium } from "../cockpit/chromium.js";
import { inProject } from "../support/sandbox.js";
import { compare } from "./compare.js";

const PYTHON = process.env.MCP_PYTHON ?? "python3";
const hasPython = spawnSync(PYTHON, ["-c", "import mcp"]).status === 0 || process.env.MCP_PYTHON !== undefined;
if (!hasPython) console.warn("Skipping the Python server: python3 has no package mcp. Set MCP_PYTHON to one that has.");

const node = (path, ...args) => ({ command: process.execPath, args: [inProject(`node_modules/${path}`), ...args] });
const reference = (name, ...args) => node(`@modelcontextprotocol/server-${name}/dist/index.js`, ...args);

test("the everything server", async () => {
  const seen = await compare({
    server: () => reference("everything", "stdio"),
    steady: (text) => text.replace(/\d+:\d\d:\d\d\s[AP]M/g, "TIME").replace(/\w{8}(-\w{4}){3}-\w{12}/g, "UUID"),
    async script({ client, call, note }) {
      await call("echo", { message: "héllo \u{1F600}\n" });
      await call("get-sum", { a: 0.1, b: 0.2 });
      await call("get-tiny-image");
      await call("get-annotated-message", { messageType: "error", includeImage: true });
      await call("get-structured-content", { location: "Chicago" });
      await call("get-resource-links", { count: 2 });
      await call("get-resource-reference", { resourceType: "Text", resourceId: 1 });
      await call("trigger-long-running-operation", { duration: 0.3, steps: 3 });
      await call("trigger-elicitation-request");
      const page = { url: "https://pay.example/1", message: "Pay here.", elicitationId: "pay-1" };
      await call("trigger-url-elicitation", page);
      await call("trigger-url-elicitation", { ...page, errorPath: true });

      const { resources } = await note(client.listResources());
      await note(client.listResourceTemplates());
      await note(client.readResource({ uri: resources[0].uri }));
      await note(client.readResource({ uri: "demo://resource/dynamic/text/3" }));
      await note(client.readResource({ uri: "demo://resource/none" }));
      await note(client.listPrompts());
      await note(client.getPrompt({ name: "args-prompt", arguments: { city: "Oslo" } }));
      const ref = { type: "ref/prompt", name: "completable-prompt" };
      await note(client.complete({ ref, argument: { name: "department", value: "E" } }));
    },
  });
  for (const part of ["Name: Ada", '"progress":3', "pay.example", "Oslo", "Engineering"]) expect(seen).toContain(part);
});

test("the filesystem server", async () => {
  const seen = await compare({
    server: (box) => reference("filesystem", box.write("files/a.txt", "one\r\ntwo\n").replace(/.a\.txt$/, "")),
    async script({ call, box }) {
      const path = (name) => box.path(`files/${name}`);
      await call("list_allowed_directories");
      await call("create_directory", { path: path("sub") });
      for (const content of ["grüße", "grüße", ""]) await call("write_file", { path: path("sub/b.png"), content });
      await call("edit_file", { path: path("a.txt"), edits: [{ oldText: "two", newText: "three" }] });
      await call("move_file", { source: path("a.txt"), destination: path("sub/a.txt") });
      await call("read_multiple_files", { paths: [path("sub/a.txt"), path("a.txt")] });
      await call("read_media_file", { path: path("sub/b.png") });
      await call("read_text_file", { path: path("none") });
      await call("directory_tree", { path: path("") });
      await call("search_files", { path: path(""), pattern: "**/*.txt" });
    },
  });
  for (const part of ["+three", "ENOENT", "image/png"]) expect(seen).toContain(part);
});

test("the memory server", async () => {
  const seen = await compare({
    server: (box) => ({ ...reference("memory"), env: { MEMORY_FILE_PATH: box.path("memory.jsonl") } }),
    async script({ call }) {
      const entities = ["pawl", "wheel"].map((name) => ({ name, entityType: "part", observations: ["steel"] }));
      await call("create_entities", { entities });
      await call("create_entities", { entities });
      await call("create_relations", { relations: [{ from: "pawl", to: "wheel", relationType: "holds" }] });
      await call("add_observations", { observations: [{ entityName: "spring", contents: ["bent"] }] });
      await call("search_nodes", { query: "steel" });
      await call("delete_entities", { entityNames: ["wheel"] });
      await call("read_graph");
    },
  });
  for (const part of ["holds", "spring not found"]) expect(seen).toContain(part);
});

test.skipIf(!hasChromium)("Playwright's server", async () => {
  const page = `<!doctype html><title>Counter</title><link rel="icon" href="data:,"><input aria-label="Name">
    <button onclick="this.textContent = 'Clicked ' + ++self.count">Click</button><script>count = 0</script>`;
  const site = createServer((_, response) => response.setHeader("content-type", "text/html").end(page));
  await once(site.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void site.close());
  const flags = [
    "--headless",
    "--isolated",
    "--no-sandbox",
    "--executable-path",
    executablePath,
    "--timeout-action",
    "30000",
  ];

  const seen = await compare({
    server: () => node("@playwright/mcp/cli.js", ...flags),
    steady: (text) => text.replace(/\d{4}-\d\d-\d\dT[\d-]+Z/g, "TIME"),
    async script({ call }) {
      await call("browser_navigate", { url: `http://127.0.0.1:${site.address().port}/` });
      await call("browser_type", { target: "input", text: "Ada" });
      // The same write twice in a row, which must both be sent.
      await call("browser_click", { target: "button" });
      await call("browser_click", { target: "button" });
      await call("browser_snapshot");
      await call("browser_evaluate", { function: "() => { throw new Error('As asked.') }" });
      await call("browser_take_screenshot", { type: "png", target: "input" });
      await call("browser_close");
    },
  });
  for (const part of ["Clicked 2", "As asked.", "image/png"]) expect(seen).toContain(part);
});

test.skipIf(!hasPython)("a server on the Python SDK", async () => {
  const seen = await compare({
    server: () => ({ command: PYTHON, args: [inProject("test/differential/server.py")] }),
    async script({ client, call, note }) {
      await call("add", { a: 2 });
      for (const text of ["a b", "a", ""]) await call("split", { text });
      await call("place", { order: { item: "tea", to: { city: "Oslo", floor: null } } });
      await call("weekday", { when: "2030-01-01T09:00:00" });
      for (const tool of ["nothing", "picture", "fail", "confirm"]) await call(tool);
      await note(client.listResources());
      await note(client.listResourceTemplates());
      for (const uri of ["notes://today", "notes://by-day/monday"]) await note(client.readResource({ uri }));
      await note(client.listPrompts());
      await note(client.getPrompt({ name: "review", arguments: { code: "pass" } }));
    },
  });
  for (const part of ["Tuesday", "accept by Ada", "About to ask.", "Grüße"]) expect(seen).toContain(part);
});
