import type { Command } from "commander";
import { printable } from "../../common/printable.js";
import { init } from "../../setup/init.js";
import { loginAdvice } from "../../setup/starter.js";
import { addCommand, type CommonOptions } from "../command.js";
import { listServers } from "../list-servers.js";
import { print, printJson, warn } from "../output.js";

export function register(program: Command): void {
  addCommand(program, "init [file]", {
    summary: "write a first workflow for the MCP servers that you have",
    arguments: { file: "where to write it (default: workflow.yaml); an existing file is never replaced" },
    example: "pawl init workflow.yaml --from .cursor/mcp.json",
  })
    .option("--from <config>", "a client's config (default: the first one found that lists a server)")
    .option("--lock", "also record the servers' tools, as pawl lock does")
    .action(async (path: string | undefined, options: CommonOptions & { from?: string; lock?: boolean }) => {
      const { from, lock, json, ledger } = options;
      const made = await init(path ?? "workflow.yaml", {
        from,
        lock,
        listServers: (workflow, redactor) => listServers(workflow, { redactor, ledger }),
      });
      for (const { server, reason } of made.skipped) warn(`The server "${server}" is left out: ${reason}`);
      if (json) return printJson(made);
      const { file, servers, reads, writes, excluded, variables } = made;
      const lines = [
        made.from
          ? `Wrote ${file} for ${servers.join(", ")}, from ${made.from}. Open reads: ${reads}. Writes behind an approval: ${writes}.`
          : `Wrote ${file} with no servers, since no client's config lists any. Add yours under servers.`,
        ...(excluded.length > 0 ? [`Left out, as they were in your client: ${excluded.join(", ")}`] : []),
        ...(variables.length > 0 ? [`It reads these from the environment, so set them: ${variables.join(", ")}`] : []),
        ...made.needsLogin.map((server) => loginAdvice(file, server)),
        ...(made.lock ? [`Wrote ${made.lock}. A tool that differs from it is withheld.`] : []),
        `Next: pawl check ${file}`,
        ...(made.lock ? [] : [`Then: pawl lock ${file}, so that a tool that changes is withheld`]),
        `Then: pawl install CLIENT ${file}${variables.map((name) => ` --env ${name}=…`).join("")}`,
      ];
      for (const line of lines) print(printable(line));
    });
}
