import { setTimeout as sleep } from "node:timers/promises";
import { ToolListChangedNotificationSchema } from "@modelcontextprotocol/sdk/types.js";
import { expect, test } from "vitest";
import { sandbox } from "../support/sandbox.js";

const GEMINI = "gemini-cli-mcp-client";
const states = { first: { tools: { go: { goto: "second" } } }, second: { tools: { back: { goto: "first" } } } };

test.each([
  ["claude-code", ["listed", "result"]],
  [GEMINI, ["listed", "result"]],
  ["another", ["result"]],
])("for %s, a transition's result and the new list come in the order %j", async (name, order) => {
  const box = sandbox();
  const agent = await box.connect(box.workflow({ servers: {}, states }), { name });
  await agent.names();
  const seen = [];
  agent.client.setNotificationHandler(ToolListChangedNotificationSchema, async () => {
    await sleep(200);
    if ((await agent.names()).includes("back")) seen.push("listed");
  });
  await agent.call("go");
  expect([...seen, "result"]).toEqual(order);
});

test("a client that does not list again still gets its result", async () => {
  const box = sandbox();
  const agent = await box.connect(box.workflow({ servers: {}, states }), { name: "claude-code" });
  await agent.names();
  expect(await agent.call("go")).toMatchObject({ outcome: "success", state: ["second"] });
});

test("wait_for_previous reaches only a tool that declares it", async () => {
  const box = sandbox();
  const tool = (properties, more) => ({ input: { type: "object", properties, ...more }, show: "${{ args }}" });
  const tools = {
    closed: tool({ a: {} }),
    open: tool({ a: {} }, { additionalProperties: true }),
    own: tool({ a: {}, wait_for_previous: { type: "boolean" } }),
  };
  const workflow = box.workflow({ servers: {}, states: { first: { tools } } });
  const agent = await box.connect(workflow, { name: GEMINI, flags: ["--tools", "hybrid"] });
  const hint = { wait_for_previous: true };
  const received = async (name, args) => JSON.parse((await agent.call(name, args)).raw.content[0].text);
  expect(await received("own", { a: 1, ...hint })).toEqual({ a: 1, ...hint });
  expect(await received("closed", { a: 1, ...hint })).toEqual({ a: 1 });
  expect(await received("open", { a: 1, ...hint })).toEqual({ a: 1 });
  expect(await received("pawl_call", { tool: "own", arguments: { a: 1 }, ...hint })).toEqual({ a: 1 });
});
