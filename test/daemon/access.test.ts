import { once } from "node:events";
import { statSync } from "node:fs";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import fc from "fast-check";
import { afterAll, expect, test } from "vitest";
import { RateLimit } from "../../src/daemon/rate-limit.js";
import { answerTo, bearer, callStateless, INITIALIZE, openSession, rpc, SHOP, startDaemon } from "./rig.js";

const spans = [];
const collector = createServer(async (request, response) => {
  spans.push(
    ...(await json(request)).resourceSpans.flatMap(({ scopeSpans }) => scopeSpans.flatMap((all) => all.spans)),
  );
  response.end("{}");
});
await once(collector.listen(0, "127.0.0.1"), "listening");
afterAll(() => void collector.close());

const daemon = await startDaemon(afterAll, {
  more: [{ ...SHOP, name: "other" }],
  flags: ["--rate-limit", "40", "--idle", "2s", "--allow-host", "pawl.example"],
  env: { OTEL_EXPORTER_OTLP_ENDPOINT: `http://127.0.0.1:${collector.address().port}`, OTEL_BSP_SCHEDULE_DELAY: "20" },
});
const newToken = async (grant) => (await daemon.token(grant)).token;
const get = (path, token) => fetch(daemon.url + path, { headers: token ? bearer(token) : {} });

test("all but /healthz needs a token, and an agent's opens /mcp/ alone", async () => {
  expect((await get("/healthz")).status).toBe(200);
  for (const path of ["/mcp/test", "/mcp/unknown", "/api/runs", "/api/unknown", "/metrics"]) {
    expect([path, (await get(path)).status, (await get(path, "wrong")).status]).toEqual([path, 401, 401]);
  }
  for (const path of ["runs", "approvals", "closure", "overviews", "tokens", "stream", "../metrics"].map(
    (one) => `/api/${one}`,
  )) {
    expect([path, (await get(path, daemon.agentToken)).status]).toEqual([path, 403]);
  }
  const approve = { method: "POST", headers: bearer(daemon.agentToken), body: "{}" };
  expect((await fetch(`${daemon.url}/api/approvals/any/approve`, approve)).status).toBe(403);
  expect((await daemon.api("runs")).status).toBe(200);
  expect(statSync(daemon.socket).mode & 0o777).toBe(0o600);
});

test("a foreign Host or Origin is refused, with a good token too", async () => {
  const statusWith = async (headers) =>
    (await answerTo(`${daemon.url}/api/runs`, { headers: { ...bearer(daemon.operatorToken), ...headers } })).status;
  const hosts = ["evil.example", "localhost.evil.example", "evil.example:80"].map((host) => ({ host }));
  for (const headers of [...hosts, { origin: "http://evil.example" }, { origin: "null" }]) {
    expect([headers, await statusWith(headers)]).toEqual([headers, 403]);
  }
  for (const headers of [{ host: "localhost:9" }, { host: "pawl.example", origin: "https://pawl.example" }]) {
    expect([headers, await statusWith(headers)]).toEqual([headers, 200]);
  }
});

test("a token reaches neither another's run nor another's session", async () => {
  const [own, other] = [await daemon.token(), await newToken()];
  const { run } = (await callStateless(daemon, "pawl_start", {}, own)).result._meta.pawl;
  expect((await daemon.ledger.loadRun(run)).owner).toBe(own.id);
  const { result } = await callStateless(daemon, "pawl_status", { run }, { token: other });
  expect(result._meta.pawl).toEqual({ outcome: "refused", code: "unknown_run" });
  const post = await openSession(daemon, { ...own, path: "/mcp/test?tools=fixed" });
  expect((await post(rpc("ping"), { token: other })).status).toBe(404);
});

test("a token for one workflow or run is held to it", async () => {
  const token = await newToken({ workflow: "other", run: "ticket" });
  expect((await daemon.post(INITIALIZE, { token })).status).toBe(403);
  const { run } = await (await daemon.agent({ token, path: "/mcp/other" })).call("check_out");
  const again = await daemon.agent({ token, path: "/mcp/other" });
  expect(await again.call("pawl_start")).toMatchObject({ run, state: ["paying"], code: "not_offered" });
});

test("a revoked token stops at once, and its open streams end", async () => {
  const { id, token } = await daemon.token({ role: "operator" });
  const post = await openSession(daemon, { token });
  const stream = await get("/api/stream", token);
  expect(stream.status).toBe(200);
  expect(await daemon.json("token", "revoke", id)).toEqual({ id });
  expect((await post(rpc("ping"))).status).toBe(401);
  await expect(stream.text()).rejects.toThrow("terminated");
});

test("the ledger names the token that acted, and its holder is told why an act was refused", async () => {
  const { id, token } = await daemon.token({ role: "operator" });
  const { run } = (await callStateless(daemon, "pawl_start", {}, await daemon.token())).result._meta.pawl;
  const act = { method: "POST", headers: bearer(token), body: '{"tool": "waive"}' };
  expect(await (await fetch(`${daemon.url}/api/runs/${run}/act`, act)).json()).toMatchObject({
    code: "not_offered",
    message: expect.stringContaining("waive"),
  });
  expect(await daemon.events(run, "call")).toMatchObject([{ actor: `operator:${id}` }]);
});

test("the API takes a request that states no length", async () => {
  const headers = bearer(await newToken({ role: "operator" }));
  const body = new Blob(['{"role": "agent"}']).stream();
  const created = await fetch(`${daemon.url}/api/tokens`, { method: "POST", headers, body, duplex: "half" });
  expect(created.status).toBe(201);
  const { id } = await created.json();
  expect(await (await fetch(`${daemon.url}/api/tokens/${id}`, { method: "DELETE", headers })).json()).toEqual({ id });
});

test("a token that floods is told when to come back, and others go on", async () => {
  const token = await newToken({ role: "operator" });
  const flood = await Promise.all(Array.from({ length: 60 }, () => get("/api/session", token)));
  expect(flood.find(({ status }) => status === 429).headers.get("retry-after")).toMatch(/^[12]$/);
  expect((await daemon.api("runs")).status).toBe(200);
});

test("no more requests pass than the bucket and the time allow", () => {
  const holds = (perMinute, pausesMs) => {
    const limit = new RateLimit(perMinute);
    let [now, passed] = [0, 0];
    for (const pauseMs of pausesMs) {
      now += pauseMs;
      if (limit.take("token", now) === 0) passed++;
    }
    return passed >= Math.min(perMinute, pausesMs.length) && passed <= perMinute * (1 + now / 60_000);
  };
  const pauses = fc.array(fc.nat(5000), { maxLength: 200, size: "max" });
  fc.assert(fc.property(fc.integer({ min: 1, max: 50 }), pauses, holds), { seed: 7 });
});

test("an idle session ends", async () => {
  const [token, operator] = [await newToken(), await newToken({ role: "operator" })];
  const post = await openSession(daemon, { token });
  const metrics = async () => (await get("/metrics", operator)).text();
  await expect.poll(metrics, { interval: 500 }).toContain('pawl_sessions{workflow="test"} 0');
  expect((await post(rpc("ping"))).status).toBe(404);
});

test("a call is counted, and its span stands between the caller's and the upstream's", async () => {
  const [traceId, parentSpanId] = ["ab".repeat(16), "cd".repeat(8)];
  // A session that is pinned to a run outlasts the short --idle.
  const post = await openSession(daemon, { token: await newToken({ run: "traced" }) });
  const headers = { "mcp-session-id": post.id, traceparent: `00-${traceId}-${parentSpanId}-01` };
  await post(rpc("tools/call", { name: "echo" }), { headers });
  await expect.poll(() => spans.find((span) => span.traceId === traceId)).toBeDefined();
  const span = spans.find((one) => one.traceId === traceId);
  expect(span).toMatchObject({ name: "tools/call echo", parentSpanId });
  expect(daemon.sent().at(-1).meta.traceparent).toBe(`00-${traceId}-${span.spanId}-01`);

  await post(rpc("tools/call", { name: "absent" }), { headers });
  const refused = () => spans.find(({ name }) => name === "tools/call absent");
  await expect.poll(refused).toMatchObject({ status: { code: 2 } });
  const errorType = ({ attributes }) => attributes.find(({ key }) => key === "error.type")?.value.stringValue;
  expect([errorType(span), errorType(refused())]).toEqual([undefined, "tool_error"]);

  const metrics = await (await get("/metrics", daemon.operatorToken)).text();
  expect(metrics).toMatch(/^pawl_calls_total\{workflow="test",outcome="success",code=""\} [1-9]/m);
  expect(metrics).toMatch(/^pawl_call_duration_seconds_count\{workflow="test"\} [1-9]/m);
  expect(metrics).toMatch(/^pawl_runs\{status="active"\} [1-9]/m);
  expect(metrics).toMatch(/^process_resident_memory_bytes [1-9]/m);
});
