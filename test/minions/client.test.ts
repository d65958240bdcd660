import { expect, test } from "vitest";
import { served } from "../support/in-process.js";
import { call, silence } from "../support/model-endpoint.js";
import { asking, scripted, withModel } from "./rig.js";

const begin = { tools: { begin: { goto: "work" } } };
const hidden = (more) => ({ hidden_tool: { use: "local.write", ...more } });
const servedWith = async (definition, script, options) =>
  served(withModel(await scripted(script), definition), options);

test("a client waits for the minion, and hears nothing of its tools, instructions, writes or refusals", async () => {
  const answers = [
    call("nope"),
    call("nope"),
    call("hidden_tool", { text: "hidden_text" }),
    { output: { answer: 42 } },
  ];
  const states = {
    begin,
    work: asking({ instructions: "hidden_instructions", tools: hidden(), next: "report" }),
    report: { instructions: "It is ${{ vars.answer }}.", tools: { finish: { goto: "done" } } },
  };
  const agent = await servedWith({ limits: { refusals_in_a_row: 1 }, states }, ({ turn }) => answers[turn - 1]);
  const begun = await agent.call("begin");
  expect(begun).toMatchObject({ state: ["report"], tools: ["finish"], text: expect.stringContaining("It is 42.") });
  expect(JSON.stringify([begun, await agent.status()])).not.toContain("hidden");
  expect(await agent.call("hidden_tool", { text: "hidden_text" })).toMatchObject({ code: "not_offered" });
  expect(agent.sent).toHaveLength(1);
});

test("a call that comes while a minion works is judged once it is done", async () => {
  const states = { work: asking({ next: "report" }), report: { tools: { finish: { goto: "done" } } } };
  const agent = await servedWith({ states }, () => ({ output: { answer: 1 } }));
  expect(await agent.call("finish")).toMatchObject({ outcome: "success", status: "succeeded" });
});

test("past answer_within the client is told that the work goes on, and can't submit in the minion's place", async () => {
  const agent = await servedWith({ limits: { answer_within: "50ms" }, states: { work: asking() } }, silence);
  expect(await agent.status()).toMatchObject({ code: "working", state: ["work"], tools: [] });
  expect(await agent.call("submit", { answer: 1 })).toMatchObject({ code: "working", state: ["work"] });
});

test("a minion's pending approval is told to the client without the tool's name", async () => {
  const states = { begin, work: asking({ tools: hidden({ approval: { by: "operator" } }) }) };
  const agent = await servedWith({ states }, () => call("hidden_tool"));
  const begun = await agent.call("begin");
  expect(begun).toMatchObject({ status: "waiting", text: expect.stringContaining("A person must decide") });
  expect(begun.text).not.toContain("hidden");
});

test("a minion's `by: user` approval is put to the client's user", async () => {
  const states = { begin, work: asking({ tools: hidden({ approval: { by: "user" } }) }) };
  const script = ({ turn }) => (turn === 1 ? call("hidden_tool") : { output: { answer: 1 } });
  const client = { onElicit: () => ({ action: "accept", content: { approve: true } }) };
  const agent = await servedWith({ states }, script, { client });
  expect(await agent.call("begin")).toMatchObject({ status: "succeeded" });
  expect(agent.sent).toHaveLength(1);
});
