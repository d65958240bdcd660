import { writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { LIMITS } from "../../src/common/limits.js";
import { rig, SECRET } from "./rig.js";

const WRITE = { onLateAnswer() {} };

test("after a 404, writes go again in one new session, and calls under way keep their answers", async (context) => {
  const { open, httpMock, calls, events, path } = rig(context);
  const { call, close } = open({ up: await httpMock() });
  const slow = call("up.write", { wait_for: path("go") }, WRITE);
  await expect.poll(calls).toHaveLength(1);
  await call("up.expire_session");
  const again = await Promise.all([call("up.write", {}, WRITE), call("up.write", {}, WRITE)]);
  expect(again).toMatchObject([{ kind: "result" }, { kind: "result" }]);
  writeFileSync(path("go"), "");
  expect((await slow).kind).toBe("result");
  expect(calls().map(({ tool }) => tool)).toEqual(["write", "expire_session", "write", "write"]);

  expect(await call("up.write", { status: 404, refuse: 9 }, WRITE)).toMatchObject({ kind: "unsent" });
  expect(events("refused")).toHaveLength(2);
  expect((await call("up.echo")).kind).toBe("result");
  await close();
  await expect.poll(() => events("session_end")).toHaveLength(3);
});

test("after a 400, which may not mean an expired session, only a read goes again", async (context) => {
  const { open, httpMock, calls } = rig(context);
  const { call } = open({ up: await httpMock("--expired-status", "400") });
  await call("up.expire_session");
  expect((await call("up.echo")).kind).toBe("result");
  await call("up.expire_session");
  expect(await call("up.write", {}, WRITE)).toMatchObject({
    kind: "unsent",
    message: expect.stringContaining("expired"),
  });
  expect(calls().map(({ tool }) => tool)).not.toContain("write");
  expect((await call("up.write", {}, WRITE)).kind).toBe("result");
});

test("Retry-After is waited out within the timeout, and never repeats a write that may have run", async (context) => {
  const { open, httpMock, calls, clock, events } = rig(context);
  const { send } = open({ up: await httpMock() });
  let n = 0;
  const busy = (status, pause, options) => {
    const args = { status, headers: { "retry-after": pause }, refuse: 1, n: n++ };
    return send({ use: "up.write", arguments: args, timeoutMs: 60_000 }, options);
  };
  const pausing = (ms) => expect.poll(() => clock.pending()).toContain(clock.now() + ms);

  for (const [status, pause, options] of [
    [429, () => "2", WRITE],
    [429, () => new Date(clock.now() + 2000).toUTCString(), WRITE],
    [503, () => "2", {}],
  ]) {
    const answer = busy(status, pause(), options);
    await pausing(2000);
    clock.advance(2000);
    expect((await answer).kind).toBe("result");
  }
  expect(await busy(429, "61", WRITE)).toMatchObject({ kind: "unsent", message: expect.stringContaining("61 s") });
  expect((await busy(503, "2", WRITE)).kind).toBe("lost");

  const controller = new AbortController();
  const cancelled = busy(429, "3", { signal: controller.signal });
  await pausing(3000);
  controller.abort();
  expect(await cancelled).toMatchObject({ kind: "unsent", code: "cancelled" });

  // A process that was suspended may have lost its lease.
  const overslept = busy(429, "4", WRITE);
  await pausing(4000);
  clock.advance(20_000);
  expect((await overslept).kind).toBe("unsent");
  expect([events("refused").length, calls().length]).toEqual([7, 3]);
});

test("a write that is turned away after its timeout is not sent again", async (context) => {
  const { open, httpMock, calls, clock, path } = rig(context);
  const { call } = open({ up: await httpMock() });
  const late = call("up.write", { wait_for: path("go"), status: 404 }, WRITE);
  await expect.poll(calls).toHaveLength(1);
  clock.advance(1000);
  expect(await late).toMatchObject({ kind: "lost", code: "timeout" });
  writeFileSync(path("go"), "");
  await call("up.echo", { delay_ms: 200 });
  expect(calls().map(({ tool }) => tool)).toEqual(["write", "echo"]);
});

test("an HTTP error's text arrives, masked and cut short, with the scope that it names", async (context) => {
  const { open, httpMock } = rig(context);
  const { call } = open({ up: await httpMock() });
  const said = async (args) => (await call("up.write", args, WRITE)).message;
  expect(await said({ status: 500, body: `Bad\nkey ${SECRET}.` })).toContain("HTTP 500: Bad key [masked].");
  expect((await said({ status: 502, body: "long ".repeat(100_000) })).length).toBeLessThan(1100);
  const challenge = 'Bearer error="insufficient_scope", scope="files:read files:write"';
  expect(await said({ status: 403, headers: { "www-authenticate": challenge } })).toContain(
    'needs the scope "files:read files:write"',
  );
});

test("only a call that was turned away or never connected is unsent", async (context) => {
  const { open, httpMock } = rig(context);
  const server = await httpMock("--json");
  const { call } = open({ up: server });
  expect((await call("up.write", { status: 429 })).kind).toBe("unsent");
  expect((await call("up.write", { status: 502 })).kind).toBe("lost");
  expect((await call("up.write", { drop: true })).kind).toBe("lost");
  expect(await call("up.write", { bytes: LIMITS.resultBytes })).toMatchObject({ kind: "lost", code: "too_large" });
  expect((await call("up.write")).kind).toBe("result");
  await server.stop();
  // A kept-alive socket may not have heard of the end yet, and a call written to it is rightly lost.
  await expect
    .poll(() => call("up.write"))
    .toMatchObject({ kind: "unsent", message: expect.stringContaining("ECONNREFUSED") });
});

test("a stream that breaks loses its call at once, and one that can be resumed does not", async (context) => {
  const { open, httpMock } = rig(context);
  const [plain, resumable] = await Promise.all([httpMock(), httpMock("--resumable")]);
  const { call } = open({ plain, resumable });
  expect((await call("plain.write", { progress: 1, drop: true }, { onProgress() {} })).kind).toBe("lost");
  expect((await call("resumable.write", { n: 1 })).result.structuredContent).toEqual({ n: 1 });
  expect((await call("resumable.write", { status: 404 })).kind).toBe("lost");
});

test("headers are sent, and a server that refuses them is named with the cure", async (context) => {
  const { open, httpMock } = rig(context);
  const server = await httpMock("--token", SECRET);
  const toolbox = open({ with: { ...server, headers: { Authorization: `Bearer ${SECRET}` } }, without: server });
  expect(await toolbox.names("with")).toContain("echo");
  expect((await toolbox.listing("without")).fault).toMatch(/"without".*HTTP 401.*"headers"/);
});
