import { expect, test } from "vitest";
import { inProject, sandbox } from "../support/sandbox.js";

const everything = {
  command: process.execPath,
  args: [inProject("node_modules/@modelcontextprotocol/server-everything/dist/index.js")],
};

test("init --open offers everything under its own name, prefixed only where two collide, and gates nothing", async () => {
  const { pawl, json, write, upstream, connect, sent } = sandbox();
  write("mcp.json", JSON.stringify({ mcpServers: { up: upstream(), everything } }));
  const { stdout, stderr } = await pawl("init", "--open", "--from", "mcp.json");
  expect(stdout).toContain("gates nothing");
  expect(stderr).toContain("permission rules name the old servers (up, everything)");

  const [findings, agent] = await Promise.all([json("check", "workflow.yaml"), connect("workflow.yaml")]);
  expect(findings).toEqual([]);
  const names = await agent.names();
  expect(names).toEqual(expect.arrayContaining(["up_echo", "everything_echo", "pay", "get-sum"]));
  expect(names).not.toContain("echo");
  expect(await agent.call("pay", { account: "a", amount: 5 })).toMatchObject({ outcome: "success" });
  expect(sent()).toHaveLength(1);
  expect((await agent.client.listResources()).resources).not.toEqual([]);
  expect((await agent.client.listPrompts()).prompts).not.toEqual([]);
});
