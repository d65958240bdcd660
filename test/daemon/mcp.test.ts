import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { afterAll, describe, expect, test } from "vitest";
import { answerTo, bearer, callStateless, INITIALIZE, openSession, rpc, startDaemon } from "./rig.js";

const daemon = await startDaemon(afterAll);
const sentWith = (key, value) => daemon.sent().filter((call) => call.arguments[key] === value);
const callOf = (name, args = {}, id = 1) => rpc("tools/call", { name, arguments: args }, id);

describe("a 2025-era session", () => {
  test("has a live list, and goes through the gate", async () => {
    const agent = await daemon.agent({ path: "/mcp/test?tools=dynamic" });
    expect(await agent.names()).not.toContain("pay");
    expect(await agent.call("pay", { account: "early", amount: 1 })).toMatchObject({ code: "not_offered" });
    await agent.call("check_out");
    expect(agent.listChanges).toBe(1);
    expect((await agent.names()).sort()).toEqual(["echo", "pawl_status", "pay"]);
    expect(sentWith("account", "early")).toEqual([]);
  });

  test("gets a change of the list ahead of the result, on the call's own stream", async () => {
    const post = await openSession(daemon);
    const plain = await post(callOf("echo"));
    expect(plain.headers.get("content-type")).toBe("application/json");
    expect(await (await post(callOf("check_out"))).text()).toMatch(/tools\/list_changed.*\n\n.*"result"/s);
  });

  test("hears of a timer with no call under way", async () => {
    const agent = await daemon.agent();
    await agent.call("hold");
    await expect.poll(() => agent.listChanges).toBe(2);
  });

  test("waits for an operator's approval from the command line, which goes over the socket", async () => {
    const agent = await daemon.agent();
    const { run } = await agent.call("check_out");
    const paying = agent.call("pay", { account: "approved", amount: 1 });
    await expect.poll(() => daemon.events(run, "approval_requested")).toHaveLength(1);
    const [{ data }] = await daemon.events(run, "approval_requested");
    // With this key the command could write nothing by itself.
    const { stderr } = await daemon.pawl("approve", data.approval, { env: { PAWL_KEY: "0".repeat(64) } });
    expect(stderr).toBe("");
    expect(await paying).toMatchObject({ outcome: "success", status: "succeeded" });
  });

  test("asks the user, and relays progress", async () => {
    const agent = await daemon.agent({ onElicit: () => ({ action: "accept", content: {} }) });
    expect(await agent.call("tip", { account: "asked", amount: 1 })).toMatchObject({ outcome: "success" });
    const steps = [];
    const onprogress = ({ progress }) => steps.push(progress);
    const answer = agent.call("echo", { progress: 2, wait_for: daemon.path("heard") }, { onprogress });
    await expect.poll(() => steps).toEqual([1, 2]);
    daemon.write("heard", "");
    expect(await answer).toMatchObject({ outcome: "success" });
  });

  test("keeps the result of a write whose connection was lost, and does not send it again", async () => {
    const post = await openSession(daemon);
    const { run } = (await (await post(callOf("pawl_status"))).json()).result._meta.pawl;
    const args = { wait_for: daemon.path("lost") };
    const losing = new AbortController();
    post(callOf("note", args), { signal: losing.signal }).catch(() => {});
    await expect.poll(() => sentWith("wait_for", args.wait_for)).toHaveLength(1);
    losing.abort();
    // Its id is free again once the daemon has seen the loss.
    await expect.poll(async () => (await post(rpc("ping"))).status).toBe(200);
    daemon.write("lost", "");
    await expect.poll(() => daemon.events(run, "call")).toHaveLength(1);
    expect(await (await post(callOf("note", args))).text()).toContain('"outcome":"success"');
    expect(sentWith("wait_for", args.wait_for)).toHaveLength(1);
  });

  test("answers a batch, and is gone after DELETE", async () => {
    const post = await openSession(daemon, { path: "/mcp/test?tools=fixed" });
    expect((await (await post([rpc("ping", {}, 1), rpc("ping", {}, 2)])).text()).match(/"result"/g)).toHaveLength(2);
    const headers = { ...bearer(daemon.agentToken), "mcp-session-id": post.id };
    expect((await fetch(`${daemon.url}/mcp/test`, { method: "DELETE", headers })).status).toBe(200);
    expect((await post(rpc("ping"))).status).toBe(404);
  });
});

describe("a 2026-07-28 request", () => {
  const capabilities = { elicitation: {} };
  const start = async () => (await callStateless(daemon, "pawl_start", {})).result._meta.pawl.run;
  const answering = (action, requestState) => ({ requestState, inputResponses: { approval: { action } } });

  test("has the fixed view, and the SDK's client is asked for its user's approval", async () => {
    const client = new Client({ name: "new", version: "1" }, { capabilities, versionNegotiation: { mode: "auto" } });
    const questions = [];
    client.setRequestHandler("elicitation/create", ({ params }) => {
      questions.push(params.message);
      return { action: "accept", content: {} };
    });
    const requestInit = { headers: bearer(daemon.agentToken) };
    await client.connect(new StreamableHTTPClientTransport(new URL(`${daemon.url}/mcp/test`), { requestInit }));
    daemon.atEnd(() => client.close());

    const names = (await client.listTools()).tools.map(({ name }) => name);
    expect(names).toEqual(["pawl_start", "pawl_status", "pawl_call"]);
    const { run } = (await client.callTool({ name: "pawl_start" }))._meta.pawl;
    const call = async (tool) =>
      (await client.callTool({ name: "pawl_call", arguments: { run, tool, arguments: { account: run, amount: 2 } } }))
        ._meta.pawl;
    expect(await call("pay")).toMatchObject({ code: "not_offered" });
    expect(await call("tip")).toMatchObject({ outcome: "success" });
    expect(questions).toEqual([expect.stringContaining('"amount": 2')]);
    expect(await daemon.events(run, "approval_decided")).toMatchObject([{ actor: "user:new" }]);
  });

  test("takes a requestState once, and only for its own call and token", async () => {
    const run = await start();
    const tip = (amount, params, token) => {
      const args = { run, tool: "tip", arguments: { account: run, amount } };
      return callStateless(daemon, "pawl_call", args, { capabilities, params, token });
    };
    const { resultType, requestState } = (await tip(1)).result;
    expect(resultType).toBe("input_required");

    const yes = answering("accept", requestState);
    const invalid = { error: { code: -32602, data: { reason: "invalid_request_state" } } };
    expect(await tip(1000, yes)).toMatchObject(invalid);
    expect(await tip(1, yes, (await daemon.token()).token)).toMatchObject(invalid);
    expect(await tip(1, answering("accept", requestState.replace(".ey", ".ez")))).toMatchObject(invalid);
    expect((await tip(1, answering("accept", undefined))).result.resultType).toBe("input_required");
    expect((await tip(1, answering("cancel", requestState))).result._meta.pawl.code).toBe("approval_pending");
    expect(sentWith("account", run)).toEqual([]);

    await Promise.all([tip(1, yes), tip(1, yes)]);
    expect(await tip(1, yes)).toMatchObject(invalid);
    expect(sentWith("account", run)).toHaveLength(1);
    const declined = await tip(2, answering("decline", (await tip(2)).result.requestState));
    expect(declined.result._meta.pawl.code).toBe("denied");
  });

  test("leaves to an operator what Codex answers by itself, and records an answer that comes after theirs", async () => {
    const run = await start();
    const tip = (params) => {
      const args = { run, tool: "tip", arguments: { account: run, amount: 1 } };
      return callStateless(daemon, "pawl_call", args, { capabilities, params, client: "codex-mcp-client" });
    };
    const { requestState } = (await tip()).result;
    const told = [await tip(answering("accept", requestState)), await tip(answering("decline", requestState))];
    const [{ approval }] = told.map(({ result }) => result._meta.pawl);
    expect(told.map(({ result }) => result._meta.pawl.code)).toEqual(["approval_pending", "approval_pending"]);

    await daemon.pawl("approve", approval);
    const no = { action: "accept", content: { approve: false } };
    expect((await tip({ requestState, inputResponses: { approval: no } })).error.message).toContain("already approved");
    expect(await daemon.events(run, "late_decision")).toMatchObject([{ actor: "user:codex-mcp-client" }]);
    expect(sentWith("account", run)).toEqual([]);
  });

  test("can't decide an operator's approval", async () => {
    const run = await start();
    await callStateless(daemon, "pawl_call", { run, tool: "check_out" });
    const leaving = new AbortController();
    const args = { run, tool: "pay", arguments: { account: run, amount: 1 } };
    callStateless(daemon, "pawl_call", args, { capabilities, signal: leaving.signal }).catch(() => {});
    await expect.poll(() => daemon.events(run, "approval_requested")).toHaveLength(1);
    const { result } = await callStateless(daemon, "pawl_status", { run }, { capabilities });
    expect([result.resultType, result._meta.pawl.status]).toEqual(["complete", "waiting"]);
    leaving.abort();
  });
});

test.each([
  ["malformed JSON", '{"jsonrpc":', {}, 400, /not JSON/],
  ["JSON that is no message", "null", {}, 400, /JSON-RPC/],
  ["an empty batch", [], {}, 400, /1 to 100/],
  ["a form", "a=b", { headers: { "content-type": "text/plain" } }, 415, /application\/json/],
  ["an unknown workflow", INITIALIZE, { path: "/mcp/tset" }, 404, /no workflow named tset.*test/],
  ["no workflow", INITIALIZE, { path: "/mcp" }, 404, /\/mcp\/NAME/],
  ["an unknown view", INITIALIZE, { path: "/mcp/test?tools=all" }, 400, /one of auto/],
  ["no session", rpc("ping"), {}, 400, /Mcp-Session-Id/],
  ["a forged session", rpc("ping"), { headers: { "mcp-session-id": "a.e30.c" } }, 404, /initialize/],
  ["an unknown revision", rpc("ping"), { headers: { "mcp-protocol-version": "1999-01-01" } }, 400, /version/i],
])("%s gets a status and a cause", async (_, body, options, status, cause) => {
  const response = await daemon.post(body, options);
  expect([response.status, (await response.json()).error.message]).toEqual([status, expect.stringMatching(cause)]);
});

test("an oversized body is refused before it is sent", async () => {
  const headers = { ...bearer(daemon.agentToken), "content-type": "application/json", "content-length": 41 << 20 };
  const answer = await answerTo(`${daemon.url}/mcp/test`, { method: "POST", headers });
  expect(answer).toEqual({ status: 413, text: expect.stringContaining("40 MiB") });
});

test("arguments nested past any stack are refused in both eras", async () => {
  const deep = `{"a":${"[".repeat(100_000)}${"]".repeat(100_000)}}`;
  const { token } = await daemon.token({ run: "deep" });
  const post = await openSession(daemon, { token });
  const withDeep = (body, options) => daemon.post(JSON.stringify(body).replace('"DEEP"', deep), options);
  const answers = [
    await (await withDeep(callOf("echo", "DEEP"), { token, headers: { "mcp-session-id": post.id } })).json(),
    await callStateless({ post: withDeep }, "echo", "DEEP", { token, capabilities: { elicitation: {} } }),
  ];
  expect(answers.map(({ result }) => result._meta.pawl.code)).toEqual(["too_large", "too_large"]);
});

test("a byte order mark is no fault", async () => {
  expect((await daemon.post(`\ufeff${JSON.stringify(INITIALIZE)}`)).status).toBe(200);
});
