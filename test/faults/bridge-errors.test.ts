import { spawn } from "node:child_process";
import { once } from "node:events";
import { test } from "vitest";
import { rig } from "./rig.js";

const BRIDGE_CODES = [-32000, -32001, -32603];

test.concurrent("a bridge's error leaves a write in doubt, unless its server's errors are trusted", async (context) => {
  const { expect, onTestFinished } = context;
  const box = rig(context);
  const remote = spawn(process.execPath, box.upstream("--http").args);
  onTestFinished(() => remote.kill());
  const url = String(await once(remote.stdout, "data")).trim();
  const servers = { up: box.upstream(), web: { url }, trusted: { ...box.upstream(), trust_errors: true } };
  const failing = { rpc_error: "${{ item }}" };
  const tools = {
    write: { use: "up.write" },
    remote: { use: "web.write" },
    retried: { use: "up.write", idempotent: true, retry: 1, with: { retried: true } },
    read: { use: "up.echo", retry: 1 },
    trusted: { use: "trusted.write" },
    batch: { goto: "batch" },
  };
  const batch = {
    steps: [{ use: "up.write", each: { in: [-32001] }, with: { ...failing, step: true } }],
    next: "open",
  };
  const workflow = box.workflow({ servers, states: { open: { tools }, batch } });
  const agent = await box.connect(workflow, { flags: ["--tools", "fixed"] });
  const call = async (tool, args) =>
    agent.call("pawl_call", { run: (await agent.call("pawl_start")).run, tool, arguments: args });

  for (const rpc_error of BRIDGE_CODES) {
    for (const tool of ["write", "remote", "retried"]) {
      const text = expect.stringContaining("trust_errors: true");
      expect(await call(tool, { rpc_error })).toMatchObject({ code: "in_doubt", status: "in_doubt", text });
    }
    for (const tool of ["read", "trusted"]) {
      expect(await call(tool, { rpc_error })).toMatchObject({ code: "tool_error", status: "active" });
    }
  }
  expect(box.sent().filter((sent) => sent.arguments.retried)).toHaveLength(2 * BRIDGE_CODES.length);
  expect(box.sent().filter(({ tool }) => tool === "echo")).toHaveLength(BRIDGE_CODES.length);
  expect(await call("write", { rpc_error: -32602 })).toMatchObject({ code: "tool_error", status: "active" });
  const { run, status } = await call("batch");
  expect(status).toBe("in_doubt");
  expect((await box.pawl("show", run)).stdout).toContain("trust_errors: true");
});

test.concurrent("a bridge's error that comes late does not settle a doubt", async (context) => {
  const { expect } = context;
  const box = rig(context);
  const tools = { pay: { use: "up.write", timeout: "200ms" }, read: { use: "up.echo" } };
  const agent = await box.serve(box.workflow({ states: { open: { tools } } }));
  expect(await agent.call("pay", { ...box.gate(), rpc_error: -32001 })).toMatchObject({ code: "in_doubt" });
  box.open();
  await agent.call("read", { delay_ms: 200 });
  expect(await agent.call("pawl_status")).toMatchObject({ status: "in_doubt" });
});
