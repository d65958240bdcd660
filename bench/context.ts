// The bytes of tool definitions that a model is shown in each state of plan-then-edit, against the same server ungated.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { figure } from "./support/report.js";
import { commands, connect, inProject, PAWL, type Subject, scratch } from "./support/subjects.js";

/** Clients hand a model the name, the description and the input schema. */
async function shownBytes({ client }: Subject): Promise<{ count: number; bytes: number }> {
  const tools = (await client.listTools()).tools.map(({ name, description, inputSchema }) => ({
    name,
    description,
    inputSchema,
  }));
  return { count: tools.length, bytes: Buffer.byteLength(JSON.stringify(tools)) };
}

const ungated = await connect([
  inProject("node_modules/@modelcontextprotocol/server-filesystem/dist/index.js"),
  scratch,
]);
const whole = await shownBytes(ungated);
await ungated.client.close();
console.log("Tool definitions, pawl's own included");
figure(`ungated: ${whole.count} tools`, whole.bytes, "bytes");

const workflow = inProject("examples/plan-then-edit/workflow.yaml");
const gated = await connect(commands.pawl(workflow, "context.db", "--tools", "dynamic"), { PROJECT: scratch });
async function report(state: string): Promise<void> {
  const { count, bytes } = await shownBytes(gated);
  figure(`${state}: ${count} tools`, bytes, `bytes, ${Math.round((bytes / whole.bytes) * 100)}%`);
}

await report("planning");
const submitted = gated.client.callTool({ name: "submit_plan", arguments: { files: ["a.txt"] } });
const pawl = (...args: string[]) =>
  execFileSync(process.execPath, [PAWL, ...args, "--ledger", join(scratch, "context.db")], { encoding: "utf8" });
const isWaiting = async () =>
  JSON.stringify(await gated.client.callTool({ name: "pawl_status" })).includes("A person must decide");
while (!(await isWaiting()));
pawl("approve", JSON.parse(pawl("approvals", "--json"))[0].id);
await submitted;
await report("editing");
await gated.client.callTool({ name: "finish" });
await report("done");
await gated.client.close();
