import { Command } from "commander";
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
