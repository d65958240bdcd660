import { describe, expect, test } from "vitest";
import { defineWorkflow, inspectWorkflow } from "../../src/workflow/index.js";
import { patch, project, TEST_FIRST } from "./support.js";

const edit = (more) => ({ tools: { edit: { use: "ide.edit", ...more } } });

describe("check", () => {
  test.each([
    ["misplaced_key", edit({ goto: "work" })],
    ["misplaced_key", edit({ with: { path: "a" } })],
    ["misplaced_key", edit({ effect: "read" })],
    ["misplaced_key", edit({ show: "Done." })],
    ["not_in_scope", edit({ set: { last: "${{ result }}" } })],
    ["invalid_use", edit({ look_up: { file: { use: "ide.read" } } })],
    ["invalid_use", { steps: [{ use: "ide.read" }] }],
    ["unknown_tool", { allow: ["ide.write"] }],
  ])("rejects what can't work: %s in %j", (code, work) => {
    const file = { pawl: 1, name: "a", servers: { ide: { type: "client" } }, vars: { last: null }, initial: "work" };
    const diagnostics = [expect.objectContaining({ code, severity: "error" })];
    expect(() => defineWorkflow({ ...file, states: { work } })).toThrow(expect.objectContaining({ diagnostics }));
  });

  test("takes a stop that is always refused as meant", async () => {
    const box = project();
    expect(await box.pawl("check", box.file)).toMatchObject({
      code: 0,
      stdout: expect.not.stringContaining("warning"),
    });
  });

  test.each([
    [["ide.shell"], ["unconfined_shell"]],
    [["ide.*"], ["unconfined_shell"]],
    [["ide.read"], []],
  ])("warns where the client's shell is offered: %j", async (allow, codes) => {
    const { diagnostics } = await inspectWorkflow(project({ states: { work: { allow } } }).file);
    expect(diagnostics.map(({ code }) => code)).toEqual(codes);
  });
});

test("scenarios call a client's tools, and no glob picks stop", async () => {
  const rules = [{ name: "none", calls: "ide.s*", require: [{ that: "false", else: "No." }] }];
  const { green } = TEST_FIRST.states;
  const stop = { use: "ide.stop" };
  const states = { ...TEST_FIRST.states, green: { allow: ["ide.*"], tools: { ...green.tools, stop } } };
  const box = project({ ...TEST_FIRST, rules, states });
  const steps = [
    { call: "edit", arguments: { path: "docs/a" }, expect: { code: "requirement_failed", offered: ["edit", "read"] } },
    { call: "ide.edit", arguments: { path: "docs/a" }, expect: { outcome: "success", vars: { edits: 0 } } },
    { call: "edit", arguments: { path: "test/a" }, expect: { vars: { edits: 1 } } },
    { call: "search", arguments: { path: "." }, expect: { code: "requirement_failed" } },
    { call: "advance" },
    { call: "stop", expect: { outcome: "success" } },
  ];
  const scenarios = box.write("scenarios.json", JSON.stringify({ scenarios: [{ name: "edits", steps }] }));
  expect(await box.pawl("test", box.file, scenarios)).toMatchObject({ code: 0 });
});

test("proofs count a call that the client is let make, also between runs", async () => {
  const prove = [
    { calls: "ide.edit", only_in: ["red", "green"] },
    { calls: "ide.edit", only_in: ["green"] },
    { calls: "ide.edit", at_most: 2 },
    { calls: "ide.edit", only_after: "ide.read" },
    { calls: "ide.read", only_in: ["red", "green"] },
  ];
  const box = project({ ...TEST_FIRST, prove });
  const claims = await box.json("prove", box.file);
  expect(claims.map(({ verdict }) => verdict)).toEqual(["proved", "violated", "violated", "violated", "violated"]);
});

test("a claim's glob stands for the client's real tools", async () => {
  const states = { work: { tools: { finish: { goto: "done" } } }, done: { final: "success" } };
  const prove = ["write", "read"].map((effect) => ({ calls: "*.*", effect, only_in: ["work"] }));
  const box = project({ allow: ["ide.*"], states, prove });
  expect((await box.json("prove", box.file)).map(({ verdict }) => verdict)).toEqual(["proved", "violated"]);
});

test("a replay judges a chat's calls as its hooks did", async () => {
  const box = project();
  await box.serve();
  const chat = box.chat("chat-1", "codex");
  await chat.tool("apply_patch", patch("Add File: test/a.js", "Add File: docs/a.md"));
  await chat.tool("apply_patch", patch("Add File: src/a.js"));
  await chat.tool("view_image", { path: box.ledgerPath });
  await chat.stop();

  const { episodes } = await box.json("replay", box.file, "--run", "chat-1");
  expect(episodes).toMatchObject([{ refused: [{ call: 2 }, { call: 3 }], unknown: [] }]);
});
