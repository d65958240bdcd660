import { writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { LIMITS } from "../../src/common/limits.js";
import { rig, SECRET } from "./rig.js";

test("an expired session is unsent and reopened, and calls under way keep their answers", async (context) => {
  const { open, httpMock, calls, events, path } = rig(context);
  const { call, close } = open({ up: await httpMock() });
  const slow = call("up.write", { wait_for: path("go") });
  await expect.poll(calls).toHaveLength(1);
  await call("up.expire_session");
  expect(await call("up.write")).toMatchObject({ kind: "unsent", message: expect.stringContaining("expired") });
  expect((await call("up.echo")).kind).toBe("result");
  writeFileSync(path("go"), "");
  expect((await slow).kind).toBe("result");
  expect(calls().map(({ tool }) => tool)).toEqual(["write", "expire_session", "echo"]);
  await close();
  expect(events("session_end")).toHaveLength(1);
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
