import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { fannedOut, scripted, withModel } from "../minions/rig.js";
import { served } from "../support/in-process.js";
import { defineTool } from "../support/library.js";
import { call } from "../support/model-endpoint.js";
import { openApi } from "./desk.js";

/** A served workflow whose `local.count` answers with `table.rows`, and the operator's side of it. */
async function withOperator(definition, options = {}) {
  const table = { rows: 3, deletes: 0 };
  const tool = (effect, run) => defineTool({ description: "A tool.", input: z.looseObject({}), effect, run });
  const tools = { count: tool("read", () => ({ rows: table.rows })), delete: tool("write", () => ++table.deletes) };
  const agent = await served(definition, { tools, run: "job", ...options });
  const { operator } = await openApi(agent.box.ledgerPath);
  const waiting = async (count = 1) => {
    await expect.poll(() => operator.approvals()).toHaveLength(count);
    return operator.approvals();
  };
  const events = async (type) => (await operator.events("job")).events.filter((event) => event.type === type);
  return { agent, operator, table, waiting, events };
}

const deleting = (approval, more) => ({
  use: "local.delete",
  look_up: { found: { use: "local.count" } },
  approval: { message: "Delete ${{ found.rows }} rows?", wait: "0s", ...approval },
  ...more,
});
const withTool = (tool) => ({ states: { here: { tools: { purge: tool } } } });
const withStep = (step, more) => ({
  states: {
    start: { tools: { go: { goto: "purging" } } },
    purging: { steps: [step], next: "done", on_error: "start", ...more },
    done: { final: "success" },
  },
});

describe("an approval covers the message that was shown", () => {
  test.each([
    ["plain", {}, {}],
    ["beside now", { message: "Delete ${{ found.rows }} rows at ${{ now }}?" }, {}],
    [
      "through let",
      { message: "${{ text }}" },
      { let: { at: "${{ now }}", text: "${{ found.rows }} rows, ${{ at }}" } },
    ],
  ])("a call is asked for again when it differs, and not for the time alone: %s", async (_, approval, more) => {
    const { agent, operator, table, waiting } = await withOperator(withTool(deleting(approval, more)));
    const first = await agent.call("purge");
    await operator.approve(first.approval);
    table.rows = 90_000;
    const second = await agent.call("purge");
    expect(second).toMatchObject({ code: "approval_pending", text: expect.stringContaining("message has changed") });
    expect(await waiting()).toMatchObject([{ id: second.approval, message: expect.stringContaining("90000 rows") }]);
    expect(table.deletes).toBe(0);

    await operator.approve(second.approval);
    expect(await agent.call("purge")).toMatchObject({ outcome: "success" });
    table.rows = 3;
    expect(await agent.call("purge")).toMatchObject({ code: "approval_pending" });
    expect(table.deletes).toBe(1);
  });

  test("a pending one that is out of date can't be given, and a denial stands", async () => {
    const { agent, operator, table } = await withOperator(withTool(deleting()));
    const first = await agent.call("purge");
    table.rows = 4;
    const second = await agent.call("purge");
    await expect(operator.approve(first.approval)).rejects.toThrow("its message has changed");
    await operator.deny(second.approval);
    table.rows = 5;
    expect(await agent.call("purge")).toMatchObject({ code: "denied" });
  });

  test.each([
    ["step", {}, 1],
    ["batch", { each: { in: ["a", "b"] }, with: { table: "${{ item }}" } }, 2],
  ])("a %s is asked for again", async (_, more, deletes) => {
    const definition = withStep(deleting({}, more));
    const { agent, operator, table, waiting } = await withOperator(definition);
    await agent.call("go");
    const [first] = await waiting();
    table.rows = 90_000;
    await operator.approve(first.id);
    await expect.poll(() => operator.approvals()).toMatchObject([{ message: "Delete 90000 rows?" }]);
    expect(table.deletes).toBe(0);
    await operator.approve((await waiting())[0].id);
    await expect.poll(() => table.deletes).toBe(deletes);
  });

  test("minions whose items share a call each get an approval of their own", async () => {
    const tools = { purge: deleting({ message: "Delete ${{ found.rows }} rows of ${{ item }}?" }) };
    const work = fannedOut(["a", "b"], { each: { concurrency: 2 }, tools });
    const model = await scripted(({ turn }) => (turn === 1 ? call("purge") : { output: { answer: 1 } }));
    const { agent, operator, table, waiting } = await withOperator(withModel(model, { states: { work } }));
    await agent.status();
    const asked = await waiting(2);
    table.rows = 4;
    await operator.approve(asked.find(({ message }) => message.endsWith("a?")).id);
    const messages = async () => (await operator.approvals()).map(({ message }) => message).sort();
    await expect.poll(messages).toEqual(["Delete 3 rows of b?", "Delete 4 rows of a?"]);
    expect(table.deletes).toBe(0);
  });
});

describe("a step that a person does not let through", () => {
  test("is told in the reply of the call that led there, though the run is back where it was", async () => {
    const client = { onElicit: () => ({ action: "decline" }) };
    const { agent } = await withOperator(withStep(deleting({ by: "user", wait: "9s" })), { client });
    for (const _ of ["first", "again"]) {
      const { text, outcome } = await agent.call("go");
      expect(outcome).toBe("success");
      expect(text).toContain("a person denied it");
      expect(text).not.toMatch(/Done\.|delete/);
    }
  });

  test("is told with its reason until the step is approved", async () => {
    const { agent, operator, table } = await withOperator(withStep(deleting()));
    const waits = await agent.call("go");
    expect(waits.text).toContain("A person must decide");
    expect(waits.text).not.toContain("pawl approve");
    await operator.deny(waits.approval, "Not on a Friday.");
    expect((await agent.status()).text).toContain("a person denied it: Not on a Friday.");

    await operator.approve((await agent.call("go")).approval);
    await expect.poll(() => table.deletes).toBe(1);
    expect((await agent.status()).text).not.toContain("denied");
  });

  test("is told when its approval has expired", async () => {
    const { agent } = await withOperator(withStep(deleting({ expires: "20ms" })));
    await agent.call("go");
    await expect.poll(async () => (await agent.status()).text).toContain("its approval expired");
  });
});

describe("a question to the user", () => {
  const asking = (more) => ({
    states: { here: { tools: { purge: deleting({ by: "user", ...more }), leave: { goto: "gone" } } }, gone: {} },
  });

  test.each([
    ["approved", {}, ({ operator }, id) => operator.approve(id)],
    ["denied", {}, ({ operator }, id) => operator.deny(id)],
    ["stale", {}, ({ agent }) => agent.call("leave")],
    ["expired", { expires: "300ms" }, () => {}],
  ])("is withdrawn when its approval is %s, and a late answer is recorded", async (_, rule, end) => {
    const questions = [];
    const onElicit = (_, extra) => new Promise(() => questions.push(extra));
    const scene = await withOperator(asking(rule), { client: { onElicit } });
    const { approval } = await scene.agent.call("purge");
    await end(scene, approval);
    await expect.poll(() => questions[0]?.signal.aborted).toBe(true);

    await scene.agent.client.transport.send({
      jsonrpc: "2.0",
      id: questions[0].requestId,
      result: { action: "decline" },
    });
    await expect
      .poll(() => scene.events("late_decision"))
      .toMatchObject([{ approval, decision: "denied", actor: "user:test-client" }]);
  });

  test.each([
    [{ action: "accept", content: {} }, "approval_pending", []],
    [{ action: "decline" }, "approval_pending", []],
    [{ action: "accept", content: { approve: true } }, undefined, ["approved"]],
    [{ action: "accept", content: { approve: false } }, "denied", ["denied"]],
  ])("counts from Codex only with its field filled in: %j", async (answer, code, decisions) => {
    const forms = [];
    const client = { name: "codex-mcp-client", onElicit: (form) => forms.push(form) && answer };
    const { agent, events } = await withOperator(asking({ wait: code === "approval_pending" ? "100ms" : "9s" }), {
      client,
    });
    expect((await agent.call("purge")).code).toBe(code);
    expect(forms).toMatchObject([{ requestedSchema: { required: ["approve"] } }]);
    expect((await events("approval_decided")).map(({ decision }) => decision)).toEqual(decisions);
  });
});

test("every view says that part of an approval is hidden, and a reveal is recorded without the secret", async () => {
  const secret = "opensesame1";
  const forms = [];
  const client = { onElicit: (form) => forms.push(form) && { action: "cancel" } };
  const { agent, operator, events } = await withOperator(withTool(deleting({ by: "user" })), { client });
  const { pawl, json, ledgerPath } = agent.box;
  const { approval } = await agent.call("purge", { password: secret });
  await agent.call("purge", { table: "plain" });
  expect(await operator.approvals()).toMatchObject([{ hidden: true }, { hidden: false }]);

  const shown = await Promise.all([pawl("approvals"), pawl("show", "job")]);
  for (const text of [forms[0].message, ...shown.map(({ stdout }) => stdout)]) {
    expect(text).toMatch(new RegExp(`is hidden.*pawl approvals --reveal ${approval}`));
    expect(text).not.toContain(secret);
  }
  expect(forms[1].message).not.toContain("hidden");
  expect(await events("approval_revealed")).toEqual([]);

  const [revealed] = await json("approvals", "--reveal");
  expect(revealed).toMatchObject({ id: approval, hidden: false, arguments: { password: secret } });
  expect(await events("approval_revealed")).toMatchObject([{ approval, actor: expect.stringMatching(/^operator:/) }]);
  for (const file of [ledgerPath, `${ledgerPath}-wal`]) expect(readFileSync(file).includes(secret)).toBe(false);

  await operator.deny(approval);
  await expect(operator.reveal(approval)).rejects.toThrow("Already denied");
});
