// What confining a command adds: a call of `sh.run` through Pawl, against the same command started directly.
import { execFile } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { alternating, figure, target, timeMs } from "./support/report.js";
import { commands, connect, scratch } from "./support/subjects.js";

const COMMAND = "echo hello";
const MOST_ADDED_MS = 100;

const project = join(scratch, "project");
mkdirSync(project);
await promisify(execFile)("git", ["init", "--quiet", project]);
const workflow = join(project, "workflow.json");
const tool = (rights: object) => ({ use: "sh.run", with: { command: COMMAND, ...rights } });
const tools = {
  read: tool({}),
  write_folder: tool({ write: ["src"] }),
  write_project: tool({ write: ["."] }),
  network: tool({ network: ["example.com"] }),
};
writeFileSync(workflow, JSON.stringify({ pawl: 1, name: "bench", servers: { sh: { type: "shell" } }, tools }));

const { client } = await connect(commands.pawl(workflow, "shell.db", "--tools", "dynamic"));
const confined = (name: keyof typeof tools) => async () => {
  const { content } = await client.callTool({ name, arguments: {} });
  if (!JSON.stringify(content).includes("hello")) throw new Error(`${name} failed: ${JSON.stringify(content)}`);
};

figure("the first command, which starts the helper process", await timeMs(confined("read")), "ms");
const ms = await alternating(
  { rounds: 6, each: 5 },
  {
    direct: () => promisify(execFile)("bash", ["--norc", "-c", COMMAND]),
    read: confined("read"),
    folder: confined("write_folder"),
    project: confined("write_project"),
    network: confined("network"),
  },
);
await client.close();

figure("the command, unconfined", ms.direct, "ms");
target("added to a read", ms.read - ms.direct, "ms", MOST_ADDED_MS);
target("added with write: [src]", ms.folder - ms.direct, "ms", MOST_ADDED_MS);
target("added with write: [.]", ms.project - ms.direct, "ms", MOST_ADDED_MS);
figure("added with network", ms.network - ms.direct, "ms");
