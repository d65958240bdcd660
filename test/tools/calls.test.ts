import { writeFileSync } from "node:fs";
import { describe, expect, test, vi } from "vitest";
import { LIMITS } from "../../src/common/limits.js";
import { rig, SECRET } from "./rig.js";

describe.each(["stdio", "HTTP"])("over %s", (transport) => {
  async function start(context) {
    const parts = rig(context);
    return { ...parts, ...parts.open({ up: transport === "stdio" ? parts.mock() : await parts.httpMock() }) };
  }

  test("a result comes through whole, with its progress, and an error answer is a result", async (context) => {
    const { call, calls } = await start(context);
    const result = {
      content: [
        { type: "image", data: "aGk=", mimeType: "image/png" },
        { type: "resource_link", uri: "file:///a", name: "a" },
        { type: "hologram", depth: 3 },
      ],
      structuredContent: { naïve: ["🙂", null] },
      _meta: { cost: 1 },
      novel: true,
    };
    const onProgress = vi.fn();
    const meta = { traceparent: "00-1-2-01" };
    expect(await call("up.write", { result, progress: 2 }, { onProgress, meta })).toEqual({ kind: "result", result });
    expect(onProgress.mock.calls.flat()).toEqual([1, 2].map((n) => ({ progress: n, total: 2, message: `step ${n}` })));
    expect(calls()[0].meta).toMatchObject(meta);

    // Masking is for Pawl's own messages. What a tool and its caller say to each other is not altered.
    expect((await call("up.echo", { token: SECRET })).result.structuredContent).toEqual({ token: SECRET });
    expect((await call("up.write", { result: {} })).result).toEqual({ content: [] });
    expect(await call("up.write", { result: null })).toMatchObject({ kind: "lost" });
    // The first two are also the SDK's own codes for a closed connection and a timeout.
    for (const code of [-32000, -32001, -32602]) {
      const content = [{ text: expect.stringContaining("failed, as asked") }];
      expect(await call("up.write", { rpc_error: code })).toMatchObject({ result: { isError: true, content } });
    }
    const detailed = await call("up.write", { rpc_error: -32602, error_data: { field: "amount" } });
    expect(detailed.result.content[0].text).toBe('MCP error -32602: The request failed, as asked.\n{"field":"amount"}');
  });

  test("a cancellation or a timeout is relayed, unless a late answer is wanted", async (context) => {
    const { call, calls, events, clock, path } = await start(context);
    expect(await call("up.write", {}, { signal: AbortSignal.abort() })).toMatchObject({
      kind: "unsent",
      code: "cancelled",
    });

    const controller = new AbortController();
    const onLateAnswer = vi.fn();
    const cancelled = call("up.echo", { hang: true }, { signal: controller.signal });
    const timedOut = call("up.echo", { hang: true });
    const late = call("up.write", { wait_for: path("go") }, { onLateAnswer });
    await expect.poll(calls).toHaveLength(3);
    controller.abort();
    expect(await cancelled).toMatchObject({ kind: "lost", code: "cancelled" });
    clock.advance(1000);
    expect(await timedOut).toMatchObject({ kind: "lost", code: "timeout" });
    expect(await late).toMatchObject({ kind: "lost", code: "timeout" });

    writeFileSync(path("go"), "");
    await expect.poll(() => onLateAnswer.mock.calls).toMatchObject([[{ kind: "result" }]]);
    await expect.poll(() => events("cancelled")).toHaveLength(2);
  });

  test("a result over the limit is lost, and the connection lives on", async (context) => {
    const { call, events } = await start(context);
    const [large, small] = await Promise.all([call("up.echo", { bytes: LIMITS.resultBytes }), call("up.echo")]);
    expect(large).toMatchObject({ kind: "lost", code: "too_large", message: expect.stringContaining("16 MiB") });
    expect(small.kind).toBe("result");
    expect((await call("up.echo", { bytes: 1_000_000 })).result.content[0].text).toHaveLength(1_000_000);
    expect(events("start")).toHaveLength(1);
  });

  test("a call whose server dies is lost, and is not sent again", async (context) => {
    const { call, calls } = await start(context);
    expect(await call("up.write", { crash: true })).toMatchObject({ kind: "lost", code: "unavailable" });
    expect(calls()).toHaveLength(1);
  });
});

test("a call that ends while its server starts is unsent, and never leaves", async (context) => {
  const { open, mock, path, clock, calls } = rig(context);
  const { call } = open({ up: mock("--start-after", path("go")) });
  const controller = new AbortController();
  const answers = [call("up.write", {}, { signal: controller.signal }), call("up.write", {}, { onLateAnswer() {} })];
  controller.abort();
  clock.advance(1000);
  expect(await Promise.all(answers)).toMatchObject([
    { kind: "unsent", code: "cancelled" },
    { kind: "unsent", code: "unavailable" },
  ]);
  writeFileSync(path("go"), "");
  await call("up.echo");
  expect(calls()).toMatchObject([{ tool: "echo" }]);
});

test("five lost calls in a row open the circuit for 30 s, and one trial closes it", async (context) => {
  const { open, mock, clock, calls } = rig(context);
  const { call } = open({ up: mock(), other: mock() });
  const lose = async (count, end = () => clock.advance(1000)) => {
    const controller = new AbortController();
    const sent = calls().length + count;
    const answers = Array.from({ length: count }, () => call("up.echo", { hang: true }, { signal: controller.signal }));
    await expect.poll(calls).toHaveLength(sent);
    end(controller);
    await Promise.all(answers);
  };
  const OPEN = { kind: "unsent", code: "circuit_open" };

  await lose(4);
  await lose(5, (controller) => controller.abort());
  expect((await call("up.echo", { fail: true })).kind).toBe("result");
  await lose(4);
  await lose(1);
  expect(await call("up.echo")).toMatchObject({ ...OPEN, message: expect.stringContaining("30 s") });
  expect((await call("other.echo")).kind).toBe("result");

  clock.advance(30_000);
  await lose(1);
  clock.advance(29_999);
  expect(await call("up.echo")).toMatchObject(OPEN);
  clock.advance(1);
  expect(await Promise.all([call("up.echo"), call("up.echo")])).toMatchObject([{ kind: "result" }, OPEN]);
  expect((await call("up.echo")).kind).toBe("result");
});

test("stray lines are logged and skipped, and the environment holds only what was given", async (context) => {
  const { open, mock, log, folder } = rig(context);
  vi.stubEnv("PAWL_KEY", SECRET);
  context.onTestFinished(() => vi.unstubAllEnvs());
  const { call } = open({ up: { ...mock("--noise"), env: { GIVEN: "yes" } } });
  const { env, cwd } = (await call("up.env")).result.structuredContent;
  expect(env).toMatchObject({ GIVEN: "yes", PATH: process.env.PATH });
  expect(JSON.stringify(env)).not.toContain(SECRET);
  expect(cwd).toBe(folder);
  expect(log).toContainEqual(expect.objectContaining({ server: "up", line: "Listening…" }));
});
