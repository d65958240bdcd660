import { setTimeout as delay } from "node:timers/promises";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { describe, expect, onTestFinished, test } from "vitest";
import { openLedger } from "../../src/ledger/index.js";
import { bearer, callStateless, startDaemon } from "../daemon/rig.js";
import { inProject, PAWL, readJsonLines, sandbox } from "../support/sandbox.js";

const REVISIONS = { session: "legacy", stateless: { pin: "2026-07-28" } };
const BOTH_MODES = { form: {}, url: {} };
const SCHEMA = { type: "object", properties: { name: { type: "string" }, password: { type: "string" } } };
const FORM = { mode: "form", message: "Who are you?", requestedSchema: SCHEMA };
const PAGE = { mode: "url", message: "Pay here.", url: "https://pay.example/1", elicitationId: "pay-1" };
const ADA = { action: "accept", content: { name: "Ada" } };
const DECLINED = { answers: [{ action: "decline" }] };
const labelled = (message) => `The server "session" asks the following. This is not an approval by Pawl.\n\n${message}`;

/** `session` and `stateless` are writes, to a server of that generation. */
function definitionIn(box, more = {}) {
  const server = (...flags) => ({
    command: process.execPath,
    args: [inProject("test/tools/asking-server.js"), ...flags],
    env: { CALLS_FILE: box.path("calls.jsonl") },
  });
  const tools = {
    session: { use: "session.ask" },
    stateless: { use: "stateless.ask" },
    hasty: { use: "session.ask", timeout: "1s" },
    step: { goto: "stepping" },
  };
  const stepping = { steps: [{ use: "session.ask", with: { questions: [FORM] } }], next: "open" };
  return {
    servers: { session: server(), stateless: server("--stateless") },
    states: { open: { tools }, stepping },
    ...more,
  };
}

/** A client whose user gives `user.answer` to each question. */
async function connect(transport, { era = "session", elicitation = BOTH_MODES } = {}) {
  const options = { capabilities: elicitation ? { elicitation } : {}, versionNegotiation: { mode: REVISIONS[era] } };
  const client = new Client({ name: "asked", version: "1" }, options);
  const user = { client, asked: [], told: [], answer: ({ mode }) => (mode === "url" ? { action: "accept" } : ADA) };
  if (elicitation) {
    client.setRequestHandler("elicitation/create", ({ params }, { mcpReq }) => {
      user.asked.push(params);
      return user.answer(params, mcpReq.signal);
    });
  }
  client.fallbackNotificationHandler = async ({ params }) => void user.told.push(params);
  await client.connect(transport);
  onTestFinished(() => client.close());
  const call = (name, args = {}, _meta = undefined) => client.callTool({ name, arguments: args, _meta });
  return Object.assign(user, { call, ask: async (...given) => JSON.parse((await call(...given)).content[0].text) });
}

async function serve(options, more) {
  const box = sandbox();
  const args = [PAWL, "serve", box.workflow(definitionIn(box, more)), "--tools", "fixed", "--run", "one"];
  const transport = new StdioClientTransport({ command: process.execPath, args, env: box.env, stderr: "ignore" });
  return Object.assign(await connect(transport, options), { box });
}

async function eventsOf({ ledgerPath }, { _meta }, type) {
  const ledger = await openLedger(ledgerPath);
  onTestFinished(() => ledger.close());
  return ledger.eventsAfter(_meta.pawl.run, 0, { types: [type] });
}

describe.each(["session", "stateless"])("a %s client", (era) => {
  test("answers the forms and URLs of either generation of server, and each write is sent once", async () => {
    const user = await serve({ era }, { limits: { answer_within: "20s" } });
    for (const server of ["session", "stateless"]) {
      const disguised = { ...FORM, message: "Allow\u202e it?", _meta: { approval_kind: "tool_call" } };
      expect(await user.ask(server, { questions: [disguised, PAGE] })).toEqual({
        answers: [ADA, { action: "accept" }],
        declared: BOTH_MODES,
      });
      const [form, page] = user.asked.splice(0);
      expect(form).toEqual({ ...FORM, message: labelled("Allow\\u202e it?").replace("session", server) });
      expect(page).toMatchObject({ mode: "url", url: PAGE.url, message: expect.stringContaining(`"${server}"`) });
    }
    expect(user.box.sent()).toHaveLength(2);
    expect(user.told).toEqual(era === "session" ? [{ elicitationId: "pay-1" }] : []);

    await user.call("step");
    expect(user.asked.splice(0)).toMatchObject([{ message: labelled(FORM.message) }]);

    user.answer = () => ({ action: "accept", content: { name: "Ada", password: "open-sesame-42" } });
    const result = await user.call("session", { questions: [FORM] });
    expect(result.content[0].text).toContain("open-sesame-42");
    const event = (await eventsOf(user.box, result, "server_question")).at(-1);
    expect(event).toMatchObject({
      actor: "user:asked",
      data: { server: "session", action: "accept", content: ADA.content },
    });
    expect(JSON.stringify(await eventsOf(user.box, result, "call"))).not.toContain("open-sesame-42");
    expect((await user.box.pawl("log", "one")).stdout).toMatch(/asked "Who are you\?".*accept/);
    expect(JSON.stringify(event)).not.toContain("open-sesame-42");
  });

  test("is sent to the page that a server requires, and to no log entry below its level", async () => {
    const user = await serve({ era });
    const call = () => user.ask("session", { requires: PAGE });
    if (era === "session") {
      const data = { elicitations: [{ ...PAGE, message: labelled(PAGE.message) }] };
      await expect(call()).rejects.toMatchObject({ code: -32042, data });
      await expect.poll(() => user.told.splice(0)).toEqual([{ elicitationId: "pay-1" }]);
      await user.client.setLoggingLevel("warning");
    }
    expect(await call()).toMatchObject({ answers: [] });
    expect(user.asked).toMatchObject(era === "session" ? [] : [{ url: PAGE.url }]);

    const logs = ["info", "error"].map((level) => ({ level, data: { password: "open-sesame-42" } }));
    const meta = era === "stateless" ? { "io.modelcontextprotocol/logLevel": "warning" } : undefined;
    for (const server of ["session", "stateless"]) await user.call(server, { logs }, meta);
    expect(user.told.map(({ level }) => level)).toEqual(["error", "error"]);
    expect(JSON.stringify(user.told)).not.toContain("open-sesame-42");
  });

  test("has all the time that its user takes, and a write is not put in doubt by it", async () => {
    const user = await serve({ era }, { limits: { answer_within: "2s" } });
    await user.client.listTools();
    while ((await user.call("pawl_status"))._meta.pawl.outcome === "running");
    user.answer = ({ mode }) => delay(mode === "form" ? 2200 : 0, ADA);
    expect(await user.ask("hasty", { questions: [FORM, PAGE], visit_ms: 1100 })).toMatchObject({
      answers: [ADA, { action: "accept" }],
    });
  });
});

test("a server is told only of what its client can answer, and the rest is declined", async () => {
  const [formsOnly, neither] = await Promise.all([serve({ elicitation: {} }), serve({ elicitation: null })]);
  expect(await formsOnly.ask("session", { questions: [PAGE] })).toEqual({ ...DECLINED, declared: { form: {} } });
  expect((await formsOnly.call("session", { requires: PAGE })).content[0].text).toContain(PAGE.url);
  expect(await neither.ask("session", { questions: [FORM] })).toEqual(DECLINED);
  expect(await neither.ask("stateless")).toEqual({ answers: [] });

  const { box } = neither;
  const args = JSON.stringify({ questions: [FORM] });
  const { content } = await box.json("call", box.path("workflow.json"), "session", args, "--run", "two");
  expect(JSON.parse(content[0].text)).toEqual(DECLINED);
});

test("a question is withdrawn when its server gives up, and dismissed when its client leaves", async () => {
  const user = await serve();
  const signals = [];
  user.answer = (_, signal) => new Promise(() => signals.push(signal));
  const result = await user.call("session", { questions: [FORM], timeout: 200 });
  await expect.poll(() => signals[0].aborted).toBe(true);
  await user.box.pawl("resolve", "one", "--not-done");

  void user.call("session", { questions: [FORM] }).catch(() => {});
  await expect.poll(() => signals).toHaveLength(2);
  await user.client.close();
  const [, { data }] = await eventsOf(user.box, result, "call");
  expect(data.outcome).toBe("success");
  expect(JSON.stringify(data.result)).toContain("cancel");
});

test("the daemon asks only the client that is certain, and an answer counts once", async () => {
  const scratch = sandbox();
  const daemon = await startDaemon(onTestFinished, { definition: definitionIn(scratch) });
  const join = () => {
    const requestInit = { headers: bearer(daemon.agentToken) };
    return connect(new StreamableHTTPClientTransport(new URL(`${daemon.url}/mcp/test`), { requestInit }));
  };
  const [one, other] = await Promise.all([join(), join()]);
  for (const [server, expected] of [
    ["session", DECLINED],
    ["stateless", { answers: [ADA] }],
  ]) {
    const before = readJsonLines(scratch.path("calls.jsonl")).length;
    const held = other.call(server, { wait_for: scratch.path(server) });
    await expect.poll(() => readJsonLines(scratch.path("calls.jsonl"))).toHaveLength(before + 1);
    expect(await one.ask(server, { questions: [FORM] })).toMatchObject(expected);
    scratch.write(server, "");
    await held;
  }
  expect(await one.ask("session", { questions: [FORM] })).toEqual({ answers: [ADA], declared: BOTH_MODES });
  expect([one.asked.length, other.asked.length]).toEqual([2, 0]);

  const { token } = await daemon.token({ run: "pinned" });
  const round = (params, args = { questions: [FORM] }) =>
    callStateless(daemon, "session", args, { token, params, capabilities: { elicitation: {} } });
  const { requestState } = (await round()).result;
  const answering = { requestState, inputResponses: { question: ADA } };
  expect((await round(answering, {})).error.message).toContain("belongs to another call");
  expect((await round({ requestState })).result.resultType).toBe("input_required");
  expect((await round(answering)).result.content[0].text).toContain("Ada");
  expect((await round(answering)).error.message).toContain("The question is closed");
});
