import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { expect } from "vitest";
import { PAWL, sandbox } from "../support/sandbox.js";

const HEADING = /^The server "up" asks the following\. This is not an approval by Pawl\.\n\n/;

/**
 * Plays `script` twice, each time on a new server in a new folder: directly, and through a workflow that allows
 * everything. Both clients must have seen the same, but for what docs/figures.md lists. Resolves to what they saw.
 */
export async function compare({ server, script, steady = (text) => text }) {
  const direct = await play(server, script, (_, up) => up);
  const gated = await play(server, script, (box, up) => {
    const everything = { allow: ["up.*"], resources: { up: ["**"] }, prompts: ["up.*"] };
    const file = box.write("workflow.json", JSON.stringify({ pawl: 1, name: "open", servers: { up }, ...everything }));
    return { command: process.execPath, args: [PAWL, "serve", file], env: box.env };
  });
  expect(JSON.parse(steady(gated))).toEqual(JSON.parse(steady(direct)));
  return gated;
}

async function play(server, script, launch) {
  const box = sandbox();
  const client = new Client({ name: "script", version: "1" }, { capabilities: { elicitation: { form: {}, url: {} } } });
  const seen = [];
  const notices = [];
  client.setRequestHandler(ElicitRequestSchema, ({ params }) => {
    seen.push({ asked: withoutHeading({ mode: "form", ...params }) });
    return params.url ? { action: "accept" } : { action: "accept", content: { name: "Ada" } };
  });
  client.fallbackNotificationHandler = async ({ method, params }) => {
    if (!method.endsWith("list_changed")) notices.push({ method, params });
  };
  const transport = new StdioClientTransport({ ...launch(box, { cwd: box.folder, ...server(box) }), stderr: "ignore" });
  await client.connect(transport);
  // The SDK's own handler would drop progress that arrives together with its result.
  client.removeNotificationHandler("notifications/progress");

  const note = async (answer) => {
    const result = await answer.then(withoutPawl, ({ code, data }) => ({
      code,
      urls: data?.elicitations?.map(withoutHeading),
    }));
    seen.push(result);
    return result;
  };
  const call = (name, args = {}) => note(client.callTool({ name, arguments: args, _meta: { progressToken: name } }));
  try {
    // Pawl lists what has started, and tells of the rest later.
    const listed = async () => (await client.listTools()).tools.filter(({ name }) => !name.startsWith("pawl_"));
    await expect.poll(listed, { timeout: 60_000 }).not.toEqual([]);
    await note(client.ping());
    await script({ client, call, note, box });
    seen.push(Object.fromEntries((await listed()).map((tool) => [tool.name, outline(tool)])), notices);
  } finally {
    await client.close();
  }
  return JSON.stringify(seen).replaceAll(box.folder, "FOLDER");
}

function withoutHeading(question) {
  return { ...question, message: question.message.replace(HEADING, "") };
}

function withoutPawl({ _meta: { pawl: _, ...meta } = {}, ...result }) {
  return { ...result, meta };
}

/** Pawl lists schemas in a plainer form, spells out the default of `readOnlyHint`, and lists no write's output schema. */
function outline({ inputSchema, outputSchema, ...tool }) {
  const names = (schema) => schema && { has: Object.keys(schema.properties ?? {}), requires: schema.required ?? [] };
  const annotations = { readOnlyHint: false, ...tool.annotations };
  return { ...tool, annotations, input: names(inputSchema), output: annotations.readOnlyHint && names(outputSchema) };
}
