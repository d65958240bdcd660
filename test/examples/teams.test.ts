import { spawn } from "node:child_process";
import { once } from "node:events";
import { symlinkSync } from "node:fs";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { expect, onTestFinished, test } from "vitest";
import { stopDaemon } from "../../src/daemon/control.js";
import { bearer } from "../daemon/rig.js";
import { connectAgent, inProject, sandbox } from "../support/sandbox.js";
import { blocksOf } from "./manual.js";

const PUBLIC_URL = "https://pawl.example.com";
const [workflow, setUp, posted, requests] = blocksOf("docs/teams.md").map(({ text }) => text);

/** The page's daemon and tokens, with the mock upstream as the chat server. */
async function startDesk() {
  const box = sandbox();
  const { command, args, env } = box.upstream("--http", "--token", "chat-secret");
  const chat = spawn(command, args, { env });
  onTestFinished(() => void chat.kill());
  const [chatUrl] = await once(chat.stdout, "data");
  symlinkSync(inProject("examples"), box.path("examples"), "junction");
  const fitted = workflow.replace(/https:[^"]+/, String(chatUrl).trim()).replace("chat.post_message", "chat.write");
  box.write("desk.yaml", fitted);

  const [start, customer, approver] = [...setUp.replace("7295", "0").matchAll(/\bpawl (.*)/g)].map(([, words]) =>
    words.split(" "),
  );
  const settings = { PAWL_URL: PUBLIC_URL, CHAT_TOKEN: "chat-secret" };
  const daemon = JSON.parse((await box.pawl(...start, "--json", { env: settings })).stdout);
  onTestFinished(() => stopDaemon(daemon));

  async function agentOf(email) {
    const { token } = await box.json(...customer.map((word) => word.replace("loyal@example.com", email)));
    const requestInit = { headers: bearer(token) };
    const agent = await connectAgent(
      new StreamableHTTPClientTransport(new URL(`${daemon.url}/mcp/desk`), { requestInit }),
    );
    onTestFinished(agent.close);
    return agent;
  }
  return { box, daemon, agentOf, approverToken: (await box.json(...approver)).token };
}

test("the page for teams keeps customers apart, and has a credit approved from chat", async () => {
  const { box, daemon, agentOf, approverToken } = await startDesk();
  const [loyal, loyalAgain, other] = await Promise.all(
    ["loyal@example.com", "loyal@example.com", "leaving@example.com"].map(agentOf),
  );
  expect((await loyal.call("credit", { amount: 5, email: "leaving@example.com" })).code).toBe("invalid_arguments");

  const waiting = loyal.call("credit", { amount: 80 });
  await expect.poll(box.sent).toHaveLength(1);
  const [list, approve] = requests.replaceAll(PUBLIC_URL, daemon.url).match(/http:\S+/g);
  const headers = { ...bearer(approverToken), "content-type": "application/json" };
  const [{ id }] = await (await fetch(list, { headers })).json();
  expect(box.sent()[0].arguments).toEqual({ channel: "finance", text: posted.trim().replace("ID", id) });
  await fetch(approve.replace("ID", id), { method: "POST", headers, body: "{}" });
  const paid = await waiting;
  expect(paid.text).toContain('"email":"loyal@example.com","amount":80');
  expect((await box.pawl("log", paid.run)).stdout).toMatch(/approved by .*fay/);

  expect((await loyalAgain.call("credit", { amount: 121 })).code).toBe("quota_exceeded");
  expect((await other.call("credit", { amount: 50 })).text).toContain('"email":"leaving@example.com"');
  expect((await box.json("quotas")).map(({ per, spent }) => [per, spent])).toEqual([
    ["leaving@example.com", 50],
    ["loyal@example.com", 80],
  ]);
});
