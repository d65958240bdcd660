import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import type { Command } from "commander";
import type { JsonObject } from "../../common/json.js";
import { paint, paintOutcome } from "../../terminal/style.js";
import { connectStdioClient } from "../../tools/sdk/stdio-client.js";
import { addCommand, type CommonOptions } from "../command.js";
import { EXIT } from "../exit.js";
import { print, printJson } from "../output.js";

/** The bundle's chunks all lie in dist/. */
const DIST = dirname(fileURLToPath(import.meta.url));
const PAWL = join(DIST, "pawl.js");
const PRONTO = join(DIST, "..", "examples", "pronto", "workflow.yaml");

const SCENES: readonly { story: string; tool: string; arguments: JsonObject }[] = [
  { story: "The agent goes straight for the money.", tool: "approve_full", arguments: { amount: 5000 } },
  { story: "It takes the way that is open.", tool: "start_refund", arguments: {} },
  {
    story: "Once the customer is verified, pawl looks up their risk by itself.",
    tool: "verify_email",
    arguments: { email: "leaving@example.com" },
  },
  {
    story: "The refund exists now, but the amount is not the agent's to choose.",
    tool: "approve_full",
    arguments: { amount: 5000 },
  },
  { story: "The refund goes through, for the order's total.", tool: "approve_full", arguments: {} },
  { story: "There is no second one.", tool: "approve_full", arguments: {} },
];

interface Standing {
  readonly run: string;
  readonly state: string[];
  readonly status: string;
  readonly outcome: string;
  readonly code?: string;
}

export function register(program: Command): void {
  addCommand(program, "demo", {
    summary: "watch a real MCP client work a refund through the gate",
    details: "It needs no model and no network. Without --ledger, it keeps nothing.",
    example: "pawl demo",
  }).action(demo);
}

async function demo({ ledger: chosen, json }: CommonOptions): Promise<void> {
  const scratch = mkdtempSync(join(tmpdir(), "pawl-demo-"));
  const ledger = ["--ledger", chosen ?? join(scratch, "ledger.db")];
  const say = json ? () => {} : print;
  try {
    const calls = await walk(ledger, say);
    const { run = "", status } = calls.at(-1) ?? {};
    if (json) printJson({ run, status, calls });
    else {
      print(`\n${paint("bold", "All of it is in the ledger.")} ${paint("dim", `pawl log ${run}`)}`);
      execFileSync(process.execPath, [PAWL, "log", run, ...ledger], { stdio: "inherit" });
      print(`\nThe rules are in ${PRONTO}`);
    }
    if (status !== "succeeded") process.exitCode = EXIT.failed;
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

async function walk(ledger: readonly string[], say: (line: string) => void): Promise<(Standing & { tool: string })[]> {
  const { PAWL_KEY, PAWL_HOME } = process.env;
  let listHasChanged = false;
  const client = await connectStdioClient({
    name: "pawl-demo",
    command: process.execPath,
    args: [PAWL, "serve", PRONTO, "--tools", "dynamic", ...ledger],
    env: { ...(PAWL_KEY && { PAWL_KEY }), ...(PAWL_HOME && { PAWL_HOME }) },
    onListChanged: () => {
      listHasChanged = true;
    },
  });
  const offer = async () => {
    const names = (await client.listToolNames()).filter((name) => !name.startsWith("pawl_"));
    return paint("cyan", names.join(", ") || "no tools");
  };

  try {
    await client.callTool("pawl_status");
    say(`${paint("bold", "An MCP client connects to Pronto, a refund agent.")}\n  tools/list: ${await offer()}`);
    const calls = [];
    for (const { story, tool, arguments: args } of SCENES) {
      listHasChanged = false;
      const { _meta = {} } = await client.callTool(tool, args);
      const { run, state, status, outcome, code } = _meta.pawl as unknown as Standing;
      calls.push({ tool, run, state, status, outcome, code });
      say(`\n${paint("bold", story)}\n  ${tool} ${JSON.stringify(args)} → ${paintOutcome({ outcome, code })}`);
      if (listHasChanged) say(`  tools/list_changed, now in ${state}: ${await offer()}`);
    }
    return calls;
  } finally {
    await client.close();
  }
}
