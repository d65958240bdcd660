import { once } from "node:events";
import { connect } from "node:net";
import { createInterface } from "node:readline";
import { PassThrough } from "node:stream";
import { setTimeout as delay } from "node:timers/promises";
import { expect, onTestFinished, test, vi } from "vitest";
import { z } from "zod";
import { openApp } from "../../src/app/open-app.js";
import { openLedger } from "../../src/ledger/index.js";
import { McpSession, serveStdio } from "../../src/server/index.js";
import { Pacer } from "../../src/server/pacer.js";
import { defineWorkflow } from "../../src/workflow/index.js";
import { INITIALIZE, openSession, rpc, startDaemon } from "../daemon/rig.js";
import { sandbox } from "../support/sandbox.js";

const CALLS = 150;
const BYTES = 300_000;
const calls = (name, args) =>
  Array.from({ length: CALLS }, (_, n) => rpc("tools/call", { name, arguments: args }, n + 2));

/** Resolves to the count once it has begun to rise and then stood still. */
async function settled(count) {
  await expect.poll(count, { timeout: 30_000 }).toBeGreaterThan(30);
  for (let last = 0; last !== count(); await delay(300)) last = count();
  return count();
}

test("on stdio, a client that stops reading is held back, can still cancel, and loses no answer", async () => {
  let ran = 0;
  const run = () => ++ran && "x".repeat(BYTES);
  const ledger = await openLedger(sandbox().ledgerPath);
  const app = await openApp({
    ledger,
    workflow: defineWorkflow({ pawl: 1, name: "test", allow: ["local.big"], initial: "a", states: { a: {} } }),
    tools: { big: { description: "Big.", effect: "read", input: z.object({}), run } },
  });
  onTestFinished(() => app.runs.close().then(() => ledger.close()));
  const [input, output] = [new PassThrough(), new PassThrough()];
  const serving = serveStdio(new McpSession(app, { owner: "local", view: "dynamic" }), input, output);
  const lines = (...messages) => messages.map((message) => `${JSON.stringify(message)}\n`).join("");

  input.write(lines(INITIALIZE, ...calls("big", {})));
  expect(await settled(() => ran)).toBeLessThan(CALLS / 2);
  input.end(lines({ jsonrpc: "2.0", method: "notifications/cancelled", params: { requestId: CALLS + 1 } }));
  let answers = 0;
  createInterface({ input: output }).on("line", (line) => (answers += Number(line.length > BYTES)));
  await serving;
  await expect.poll(() => [ran, answers]).toEqual([CALLS - 1, CALLS - 1]);
});

test("on HTTP, it is held back too, and another client of its token is served", async () => {
  const daemon = await startDaemon(onTestFinished, { flags: ["--tools", "dynamic"] });
  const { id } = await openSession(daemon);
  const { host, hostname, port } = new URL(daemon.url);
  const socket = connect(port, hostname).pause();
  daemon.atEnd(() => socket.destroy());
  await once(socket, "connect");
  const headers = `host: ${host}\r\nauthorization: Bearer ${daemon.agentToken}\r\nmcp-session-id: ${id}\r\ncontent-type: application/json`;
  for (const body of calls("echo", { bytes: BYTES }).map((call) => JSON.stringify(call))) {
    socket.write(`POST /mcp/test HTTP/1.1\r\n${headers}\r\ncontent-length: ${body.length}\r\n\r\n${body}`);
  }
  await settled(() => daemon.sent().length);
  expect(await (await daemon.agent()).call("echo")).toMatchObject({ outcome: "success" });
  expect(daemon.sent().length).toBeLessThan(CALLS);

  let read = 0;
  socket.on("data", ({ length }) => (read += length)).resume();
  await expect.poll(() => read, { timeout: 30_000 }).toBeGreaterThan(CALLS * BYTES);
});

test("a client that keeps up gets more requests at once, and those that take long make way", async () => {
  vi.useFakeTimers({ toFake: ["setTimeout", "performance"] });
  onTestFinished(() => vi.useRealTimers());
  const pacer = new Pacer(() => 0);
  let started = 0;
  for (let id = 0; id < 500; id++) pacer.admit(id, {}, () => started++);
  expect(started).toBe(40);
  for (let id = 0; id < 40; id++) pacer.finish(id);
  await vi.advanceTimersByTimeAsync(100);
  expect(started).toBe(40 + 80);
  await vi.advanceTimersByTimeAsync(2000);
  expect(started).toBe(40 + 80 + 80);
});
