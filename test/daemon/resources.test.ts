import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { afterAll, expect, test } from "vitest";
import { inProject } from "../support/sandbox.js";
import { bearer, startDaemon } from "./rig.js";

const INTRO = "docs://guide/intro";
const daemon = await startDaemon(afterAll, {
  definition: {
    servers: { docs: { command: process.execPath, args: [inProject("test/tools/library-server.js"), "--stateless"] } },
    rules: [
      {
        name: "no_setup",
        calls: ["docs.resources/read"],
        require: [{ that: '!args.uri.endsWith("setup")', else: "Not yet." }],
      },
    ],
    states: { open: { allow: ["docs.touch"], resources: { docs: ["docs://guide/**"] }, prompts: ["docs.review"] } },
  },
});

async function connect(mode) {
  const options = { capabilities: { elicitation: { form: {} } }, versionNegotiation: { mode } };
  const client = new Client({ name: "reader", version: "1" }, options);
  const [updated, questions] = [[], []];
  client.setNotificationHandler("notifications/resources/updated", ({ params }) => void updated.push(params.uri));
  client.setRequestHandler("elicitation/create", ({ params }) => {
    questions.push(params.message);
    return { action: "accept", content: { style: "kind" } };
  });
  const requestInit = { headers: bearer(daemon.agentToken) };
  await client.connect(new StreamableHTTPClientTransport(new URL(`${daemon.url}/mcp/test`), { requestInit }));
  daemon.atEnd(() => client.close());
  return Object.assign(client, { updated, questions });
}

const [session, stateless] = await Promise.all([connect("legacy"), connect({ pin: "2026-07-28" })]);

test.each([
  ["in a session", session],
  ["without one", stateless],
])("%s, rules hold for a read, and a prompt's question reaches the user", async (_, client) => {
  expect((await client.readResource({ uri: INTRO })).contents).toHaveLength(1);
  await expect(client.readResource({ uri: "docs://guide/setup" })).rejects.toThrow("Not yet.");
  expect((await client.getPrompt({ name: "review" })).messages[0].content.text).toBe("docs review kind");
  expect(client.questions).toEqual([expect.stringMatching(/"docs".*Which style\?/s)]);
});

test("a client that ends its subscription ends no other's", async () => {
  const touch = () => session.callTool({ name: "touch", arguments: { uris: [INTRO] } });
  const counts = () => [session.updated.length, stateless.updated.length];
  await session.subscribeResource({ uri: INTRO });
  await stateless.listen({ resourceSubscriptions: [INTRO] });
  await touch();
  await expect.poll(counts).toEqual([1, 1]);
  await session.unsubscribeResource({ uri: INTRO });
  await touch();
  await expect.poll(counts).toEqual([1, 2]);
});
