import { once } from "node:events";
import { existsSync } from "node:fs";
import { createServer } from "node:http";
import { expect, test } from "vitest";
import { stopDaemon } from "../../src/daemon/control.js";
import { modelEndpoint } from "../support/model-endpoint.js";
import { sandbox } from "../support/sandbox.js";
import { kill, SHOP, startDaemon, steadyPort } from "./rig.js";

const withBrowsing = (tools) => ({ ...SHOP, states: { ...SHOP.states, browsing: { tools } } });

test("an edit reaches connected clients in their runs, a wrong one changes nothing, and a stop finishes writes", async ({
  onTestFinished,
}) => {
  const daemon = await startDaemon(onTestFinished);
  const [agent, writer] = [await daemon.agent(), await daemon.agent()];
  const { run } = await agent.call("pawl_status");
  const writing = writer.call("note", { wait_for: daemon.path("go") });
  await expect.poll(daemon.sent).toHaveLength(1);

  const changesBefore = agent.listChanges;
  daemon.workflow(withBrowsing({ jot: { use: "up.write" } }));
  await expect.poll(() => agent.listChanges).toBeGreaterThan(changesBefore);
  expect(await agent.names()).toContain("jot");
  expect(await agent.call("note")).toMatchObject({ run, code: "not_offered" });
  daemon.write("go", "");
  expect(await writing).toMatchObject({ outcome: "success" });

  daemon.workflow(withBrowsing({ jot: { use: "up.write", wen: "false" } }));
  const metrics = async () => (await daemon.api("../metrics")).text();
  await expect.poll(metrics).toContain('pawl_workflow_stale{workflow="test"} 1');
  expect((await daemon.json("daemon", "status")).workflows[0].fault).toMatch(/wen/);
  const last = agent.call("jot", { wait_for: daemon.path("stop") });
  await expect.poll(daemon.sent).toHaveLength(2);

  process.kill(daemon.pid, "SIGTERM");
  await expect
    .poll(() =>
      fetch(`${daemon.url}/healthz`).then(
        ({ ok }) => ok,
        () => false,
      ),
    )
    .toBe(false);
  daemon.write("stop", "");
  expect(await last).toMatchObject({ run, outcome: "success" });
  await expect.poll(() => existsSync(daemon.socket)).toBe(false);
  expect((await daemon.pawl("daemon", "status")).code).toBe(1);
});

test("after kill -9 one of two starts takes over, and goals and timers go on", async ({ onTestFinished }) => {
  const model = await modelEndpoint(() =>
    model.requests.length === 1 ? new Promise(() => {}) : { calls: [["finish", {}]] },
  );
  onTestFinished(model.close);
  const definition = {
    models: { small: { provider: "openai-compatible", model: "tiny", url: model.url } },
    states: {
      working: { tools: { finish: { goto: "resting" } } },
      resting: { after: { "100ms": "done" } },
      done: { final: "success" },
    },
  };
  const daemon = await startDaemon(onTestFinished, { definition, port: await steadyPort() });
  const { id } = await daemon.json("run", daemon.file, "--goal", "Finish.", "--detach");
  await expect.poll(() => model.requests).toHaveLength(1);
  await kill(daemon);
  expect(existsSync(daemon.socket)).toBe(true);

  const starts = await Promise.allSettled([daemon.start(), daemon.start()]);
  expect(starts.map(({ value, reason }) => value?.url ?? reason.message).sort()).toEqual([
    expect.stringMatching(/^error: A daemon for this ledger is/),
    daemon.url,
  ]);
  await expect.poll(async () => (await daemon.ledger.loadRun(id)).status, { timeout: 30_000 }).toBe("succeeded");
});

test("a start that fails says why, and a long home is no fault", async ({ onTestFinished }) => {
  const box = sandbox();
  const daemon = await startDaemon(onTestFinished, { env: { PAWL_HOME: box.path("long".repeat(40)) } });
  const [wrong, taken] = await Promise.all([
    box.pawl("daemon", "start", box.workflow({ states: { first: { next: "missing" } } })),
    box.pawl("daemon", "start", "--port", new URL(daemon.url).port),
  ]);
  expect(wrong).toMatchObject({ code: 2, stderr: expect.stringMatching(/workflow\.json:1.*missing/s) });
  expect(await box.pawl("daemon", "start", "--allow-host", "pawl.example:8443", "--port", "0")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("Give only the name"),
  });
  expect(taken).toMatchObject({ code: 1, stderr: expect.stringMatching(/address already in use.*--port/s) });

  // With no collector, a caller's trace context goes to the upstream as it came.
  const traceparent = `00-${"ab".repeat(16)}-${"cd".repeat(8)}-01`;
  const { client } = await daemon.agent();
  await client.callTool({ name: "echo", _meta: { traceparent } });
  expect(daemon.sent()[0].meta).toMatchObject({ traceparent });
  expect(await daemon.json("daemon", "stop")).toMatchObject({ pid: daemon.pid, stopped: 1 });
});

test("a read that the daemon drops is answered from the ledger, and a change is not made twice", async ({
  onTestFinished,
}) => {
  const daemon = await startDaemon(onTestFinished);
  const { run } = await (await daemon.agent()).call("pawl_status");
  await stopDaemon(daemon);
  const dying = createServer(({ url, socket }, response) => {
    if (url === "/daemon") response.end(JSON.stringify({ socket: daemon.socket }));
    else if (url.startsWith("/api/runs?")) response.writeHead(503).end();
    else socket.destroy();
  });
  await once(dying.listen(daemon.socket), "listening");
  onTestFinished(() => once(dying.close(), "close"));

  expect(await daemon.pawl("freeze", run)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("did not answer"),
  });
  expect(await daemon.json("wait", run)).toMatchObject({ status: "active" });
  expect(await daemon.json("runs", "--limit", "1")).toMatchObject([{ id: run }]);
});

test("what fails for a workflow that the daemon does not host names the daemon as the cause", async ({
  onTestFinished,
}) => {
  const daemon = await startDaemon(onTestFinished);
  const file = daemon.workflow({ ...SHOP, name: "other", vars: { region: `\${SHOP_REGION}` } }, "other.json");
  const ownShell = { env: { SHOP_REGION: "north" } };
  await daemon.pawl("call", file, "check_out", "--run", "job", ownShell);
  const [undo, goal] = await Promise.all([
    daemon.pawl("rollback", "job", "--to", "1", "--undo", ownShell),
    daemon.pawl("run", file, "--goal", "Pay.", "--detach", ownShell),
  ]);
  expect(undo).toMatchObject({ code: 2, stderr: expect.stringMatching(/SHOP_REGION is not set.*The daemon loaded/s) });
  expect(goal).toMatchObject({ code: 1, stderr: expect.stringContaining("Stop this one") });
});

test("a signal that comes while the daemon starts ends it cleanly", async () => {
  const box = sandbox();
  const signalling = `await new Promise((heard) => {
    const alive = setInterval(() => {}, 1000);
    process.once("SIGTERM", () => heard(clearInterval(alive))).kill(process.pid, "SIGTERM");
  });`;
  const file = box.workflow({ module: box.write("signalling.mjs", signalling), states: { open: {} } });
  const { code, stdout } = await box.pawl("daemon", "start", file, "--foreground", "--port", "0", "--json");
  expect(code).toBe(0);
  expect(existsSync(JSON.parse(stdout).socket)).toBe(false);
});

test("a new lock is taken up like an edit, and the status tells what it withholds", async ({ onTestFinished }) => {
  const daemon = await startDaemon(onTestFinished);
  const agent = await daemon.agent();
  daemon.write("workflow.lock.json", JSON.stringify({ pawl_lock: 1, servers: {} }));
  await expect.poll(agent.names).not.toContain("echo");
  await expect.poll(async () => (await daemon.pawl("daemon", "status")).stdout).toContain("up.echo is not in the lock");

  await daemon.pawl("lock", daemon.file);
  await expect.poll(agent.names).toContain("echo");
  expect(await agent.call("echo")).toMatchObject({ outcome: "success" });
});
