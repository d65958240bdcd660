// What a coding client waits for at each use of one of its own tools, beside a bare start of Node.
import { execFile } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { alternating, figure, target } from "./support/report.js";
import { commands, connect, PAWL, scratch } from "./support/subjects.js";

const LEDGER = "hooks.db";
const workflow = join(scratch, "hooks.json");
const edit = {
  use: "ide.edit",
  require: [{ that: 'within(args.path, "test")', else: "Only tests for now." }],
  set: { edits: "${{ vars.edits + 1 }}" },
};
const rules = { vars: { edits: 0 }, allow: ["ide.read"], tools: { edit } };
writeFileSync(workflow, JSON.stringify({ pawl: 1, name: "bench", servers: { ide: { type: "client" } }, ...rules }));

/** Without variables such as NODE_EXTRA_CA_CERTS, which can triple a bare start and so flatter the ratio. */
const ENV = { HOME: process.env.HOME, PATH: process.env.PATH };

async function node(args: string[], input = ""): Promise<string> {
  const running = promisify(execFile)(process.execPath, args, { env: ENV });
  running.child.stdin?.on("error", () => {}).end(input);
  return (await running).stdout;
}

async function hook(tool: string, path: string, denial?: string): Promise<void> {
  const call = { tool_name: tool, tool_input: { file_path: join(scratch, path) } };
  const event = JSON.stringify({ session_id: "bench", cwd: scratch, hook_event_name: "PreToolUse", ...call });
  const answer = await node([PAWL, "hook", "claude-code", workflow, "--ledger", join(scratch, LEDGER)], event);
  if (denial ? !answer.includes(denial) : answer) throw new Error(`${tool} of ${path} got: ${answer || "no denial"}`);
}

const bare = () => node(["--eval", ""]);
const read = () => hook("Read", "src/a.js");

const server = await connect(commands.pawl(workflow, LEDGER));
const served = await alternating(
  { rounds: 10, each: 4 },
  {
    bare,
    read,
    edit: () => hook("Edit", "test/a.js"),
    denial: () => hook("Edit", "src/a.js", "Only tests for now."),
  },
);
await server.client.close();
const alone = await alternating({ rounds: 5, each: 2 }, { bare, read });

console.log("A hook, from its launch to its exit");
figure("a bare start of Node", served.bare, "ms");
target("a read that passes, with the server running", served.read / served.bare, "×", 2.5);
target("an edit that passes and sets a variable", served.edit / served.bare, "×", 2.5);
target("an edit that is denied, with its briefing", served.denial / served.bare, "×", 2.5);
figure("a read with no server", alone.read / alone.bare, "×");
