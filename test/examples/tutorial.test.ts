import { mkdirSync, readdirSync, symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { inProject, sandbox } from "../support/sandbox.js";
import { follow } from "./manual.js";

test("the README's workflow for a service answers as the README shows", async () => {
  const box = sandbox();
  symlinkSync(inProject("examples"), box.path("examples"), "junction");
  await follow("README.md", box);
  expect(await box.json("approvals")).toMatchObject([{ arguments: { email: "leaving@example.com", amount: 120 } }]);
});

// Twenty commands run one after another, which a busy machine takes long over.
test("a user records an agent, replays, observes and enforces a rule, and sees what the tutorial shows", {
  timeout: 300_000,
}, async () => {
  const box = sandbox();
  const { json, connect, path } = box;
  mkdirSync(path("notes"));
  await follow("docs/start.md", box);

  // An MCP client meets the rule as the shell did.
  const agent = await connect("workflow.yaml");
  expect((await agent.call("write_file", { path: "again.sh", content: "" })).code).toBe("requirement_failed");
  expect(readdirSync(path("notes")).sort()).toEqual(["list.sh", "tidy.sh", "todo.md", "todo.txt"]);
  const { calls } = await json("search", "--rule", "only_markdown");
  expect(calls.map((call) => `${call.arguments.path} ${call.outcome}`)).toEqual([
    "again.sh refused",
    "wipe.sh refused",
    "list.sh success",
  ]);
});
