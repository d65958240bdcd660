import { symlinkSync } from "node:fs";
import { Command } from "commander";
import { build } from "esbuild";
import { expect, test } from "vitest";
import { COMMANDS } from "../../src/cli/commands/index.js";
import { inProject, sandbox } from "../support/sandbox.js";
import { fieldsOf, runProgram } from "./program.js";
import { readStored } from "./setting.js";

test("a program written against the first release runs, and finds every field that it was given then", async () => {
  const answers = await runProgram(inProject("dist"), sandbox().folder);
  const lost = Object.entries(readStored("fields.json")).flatMap(([request, released]) => {
    const fields = fieldsOf(answers[request]);
    const isLost = (field) => !fields.some((found) => found.startsWith(field));
    return released
      .split(" ")
      .filter(isLost)
      .map((field) => `${request} → ${field}`);
  });
  expect(lost).toEqual([]);
});

test("a program that bundles the library runs without the package's folder, as it did with the first release", async () => {
  const box = sandbox({ program: "bundled.mjs" });
  const contents = `
    import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
    import { loadWorkflow, openLedger, serve } from "pawl-mcp";
    const [workflow, ledger] = [await loadWorkflow(process.argv[3]), await openLedger()];
    await serve({ workflow, ledger, transport: new StdioServerTransport(), view: "dynamic" });
    process.stdin.on("end", process.exit);`;
  const stdin = { contents, resolveDir: inProject("") };
  const external = ["better-sqlite3", "tsx"];
  await build({ stdin, external, bundle: true, platform: "node", format: "esm", outfile: box.path("bundled.mjs") });
  symlinkSync(inProject("node_modules"), box.path("node_modules"));

  const agent = await box.connect(box.workflow({ allow: ["up.echo"], states: { here: {} } }));
  expect(await agent.call("echo", { text: "hello" })).toMatchObject({ outcome: "success" });
  expect(box.sent()).toHaveLength(1);
});

test("every command of the first release still takes its flags", async () => {
  const program = new Command();
  for (const { load } of COMMANDS) (await load()).register(program);
  for (const [line, flags] of Object.entries(readStored("flags.json"))) {
    const command = line
      .split(" ")
      .reduce((group, name) => group?.commands.find((each) => each.name() === name), program);
    const taken = ["--help", ...(command?.options.map(({ long }) => long) ?? [])];
    expect(command, line).toBeDefined();
    expect(taken, line).toEqual(expect.arrayContaining(flags.split(" ")));
  }
});
