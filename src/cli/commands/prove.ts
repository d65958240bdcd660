import type { Command } from "commander";
import { loadRules } from "../../analysis/load-rules.js";
import { type Proof, prove } from "../../analysis/prove/index.js";
import { namesNeverSent } from "../../analysis/prove/never-sent.js";
import { PawlError } from "../../common/errors.js";
import { printable } from "../../common/printable.js";
import { paint, type Style } from "../../terminal/style.js";
import type { Claim, Workflow } from "../../workflow/index.js";
import { picks, type UsePattern } from "../../workflow/index.js";
import { addCommand, type CommonOptions } from "../command.js";
import { EXIT } from "../exit.js";
import { positiveDurationMs } from "../option-values.js";
import { print, printJson, warn } from "../output.js";

const COLOURS: Record<Proof["verdict"], Style> = { proved: "green", violated: "red", unknown: "yellow" };
const INDENT = " ".repeat(10);

export function register(program: Command): void {
  addCommand(program, "prove <workflow>", {
    summary: "check a workflow's claims, for whatever a model sends and the tools return",
    example: "pawl prove workflow.yaml",
  })
    .option("--timeout <duration>", "how long to try each claim (default: 30s)", positiveDurationMs)
    .action(async (path: string, options: CommonOptions & { timeout?: number }) => {
      const workflow = await loadRules(path);
      if (!workflow.claims.length) {
        const hint = "Add some under prove, such as: - { calls: [shop.refund], at_most: 1 }";
        throw new PawlError("invalid_input", `${path} makes no claims, so there is nothing to prove.`, { hint });
      }

      for (const remark of namesNeverSent(workflow)) warn(remark);
      const proofs = prove(workflow, { timeoutMs: options.timeout });
      const proved = proofs.filter(({ verdict }) => verdict === "proved").length;
      if (proved < proofs.length) process.exitCode = EXIT.failed;
      if (options.json) return printJson(proofs);
      for (const [index, claim] of workflow.claims.entries()) printProof(workflow, claim, proofs[index]);
      print(`\n${proved} of ${proofs.length} proved`);
    });
}

function printProof(workflow: Workflow, claim: Claim, proof: Proof | undefined): void {
  if (!proof) return;
  const { verdict, path, reason } = proof;
  print(
    `${paint(COLOURS[verdict], verdict.padEnd(INDENT.length))}${printable(`${subjectOf(claim)}: ${inWords(claim)}`)}`,
  );
  for (const [index, line] of path.entries()) print(`${INDENT}${paint("dim", `${index + 1}.`)} ${printable(line)}`);
  if (reason) print(`${INDENT}${printable(reason)}`);

  const undo = [...workflow.calls.values()].find((call) => picks(claim.selector, call.undo?.use, true));
  if (undo && verdict === "proved") {
    print(
      `${INDENT}${paint("dim", printable(`Not covered: pawl rollback --undo sends ${undo.undo?.use} to undo ${undo.name}.`))}`,
    );
  }
}

function subjectOf({ selector: { calls, except, effect }, if: limit }: Claim): string {
  const list = (patterns: readonly UsePattern[]) => patterns.map(({ source }) => source).join(", ");
  const tools = calls ? `${effect ? `${effect}s of ` : ""}${list(calls)}` : `every ${effect ?? "call"}`;
  return `${tools}${except.length ? ` except ${list(except)}` : ""}${limit ? `, if ${limit.source.trim()}` : ""}`;
}

function inWords(claim: Claim): string {
  switch (claim.kind) {
    case "only_when":
      return `only when ${claim.condition.source.trim()}`;
    case "only_in":
      return `only in ${claim.states.join(" or ")}`;
    case "only_after":
      return `only after ${claim.tool}${claim.notSince.length ? `, with no ${claim.notSince.join(" or ")} since` : ""}`;
    case "at_most":
      return `at most ${claim.count}`;
    case "approved":
      return "each approved by a person";
  }
}
