import { expect, test } from "vitest";
import { manualClock } from "../support/clock.js";
import { served } from "../support/in-process.js";
import { readJsonLines, sandbox } from "../support/sandbox.js";

test.each([
  ["a named tool", "note", { tools: { note: { use: "slow.write" } } }],
  ["a tool under a glob", "write", { allow: ["slow.*"] }],
  ["an opening step", "pawl_status", { steps: [{ use: "slow.write" }] }],
])("%s waits for its server to start, and not for another", async (_, tool, open) => {
  const box = sandbox();
  const clock = manualClock();
  const servers = { slow: box.upstream("--start-after", box.path("go")), mute: box.upstream("--hang-list") };
  const states = { open, other: { tools: { hang: { use: "mute.echo" } } } };
  const agent = await served({ servers, states }, { box, clock });

  const call = agent.call(tool);
  await expect.poll(() => readJsonLines(box.path("events.jsonl")).some(({ event }) => event === "start")).toBe(true);
  clock.advance(13_000);
  box.write("go", "");
  expect(await call).toMatchObject({ outcome: "success" });
  expect(box.sent()).toHaveLength(1);
});
