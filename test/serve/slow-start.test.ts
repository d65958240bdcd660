import { setTimeout as delay } from "node:timers/promises";
import { expect, test } from "vitest";
import { manualClock } from "../support/clock.js";
import { served } from "../support/in-process.js";
import { readJsonLines, sandbox } from "../support/sandbox.js";

test.each([
  ["a named tool", "note", { tools: { note: { use: "slow.write" } } }],
  ["a tool under a glob", "write", { allow: ["slow.*"] }],
  ["an opening step", "pawl_status", { steps: [{ use: "slow.write" }] }],
  ["a step that a call leads to", "go", { tools: { go: { goto: "stepping" } } }],
  ["a tool that follows a step", "finish", { next: [{ goto: "stepping" }] }],
])("%s waits for its server to start, and not for another", async (_, tool, open) => {
  const box = sandbox();
  const clock = manualClock();
  const servers = { slow: box.upstream("--start-after", box.path("go")), mute: box.upstream("--hang-list") };
  const states = {
    open,
    stepping: { steps: [{ use: "slow.echo" }], tools: { finish: { goto: "done" } } },
    other: { steps: [{ use: "mute.echo" }], tools: { hang: { use: "mute.echo" } } },
    done: { final: "success" },
  };
  const agent = await served({ servers, states }, { box, clock });

  const call = agent.call(tool);
  await expect.poll(() => readJsonLines(box.path("events.jsonl")).some(({ event }) => event === "start")).toBe(true);
  clock.advance(13_000);
  // Time for the call to reach the gate, where it must wait and not fail.
  await delay(100);
  box.write("go", "");
  expect(await call).toMatchObject({ outcome: "success" });
  expect(box.sent()).toHaveLength(1);
});
