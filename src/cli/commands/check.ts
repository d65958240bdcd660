import type { Command } from "commander";
import { lintWorkflow } from "../../analysis/lint/index.js";
import { checkQuotaNames } from "../../app/quotas.js";
import { PawlError } from "../../common/errors.js";
import { printable } from "../../common/printable.js";
import type { ExtensibleRedactor } from "../../redact/index.js";
import { standaloneRedactor } from "../../setup/redactor.js";
import { paint } from "../../terminal/style.js";
import { loadModule, type ToolboxOptions } from "../../tools/index.js";
import {
  checkAgainstCatalog,
  type Diagnostic,
  type Finding,
  hasErrors,
  inspectWorkflow,
  type Workflow,
} from "../../workflow/index.js";
import { checkAgainstLock, checkWithheld, lockedCatalog } from "../../workflow/lock/index.js";
import { inOrder } from "../../workflow/source/yaml.js";
import { addCommand, type CommonOptions } from "../command.js";
import { EXIT } from "../exit.js";
import { listServers } from "../list-servers.js";
import { print, printJson, reserveStdout } from "../output.js";

const STYLES = { error: "red", warning: "yellow", place: "bold", gutter: "dim", hint: "cyan" } as const;

export function register(program: Command): void {
  addCommand(program, "check <workflow>", {
    summary: "find a workflow's mistakes, also against its servers' real tools",
    example: "pawl check workflow.yaml",
  })
    .option("--offline", "start no server and load no module; a lock stands in for the servers")
    .action(check);
}

async function check(path: string, { offline, json, ledger }: CommonOptions & { offline?: boolean }): Promise<void> {
  const { workflow, diagnostics: early, locate, render } = await inspectWorkflow(path);
  const redactor = standaloneRedactor(workflow);
  const findings = workflow && (offline ? checkOffline(workflow) : await checkOnline(workflow, redactor, ledger));
  const diagnostics = inOrder([...early, ...locate(findings ?? [])]).map((diagnostic) => ({
    ...diagnostic,
    message: redactor.maskText(diagnostic.message),
    hint: diagnostic.hint && redactor.maskText(diagnostic.hint),
  }));

  if (json) printJson(diagnostics);
  else {
    const report = render(diagnostics, (role, text) => paint(STYLES[role], text));
    if (report) print(`${redactor.maskText(report)}\n`);
    print(`${printable(path)}: ${summarise(diagnostics)}${offline ? " (the servers were not asked)" : ""}`);
  }
  process.exitCode = hasErrors(diagnostics) ? EXIT.failed : EXIT.done;
}

function checkOffline(workflow: Workflow): Finding[] {
  const known = lockedCatalog(workflow);
  const mismatches = workflow.lock ? checkAgainstLock(workflow) : checkAgainstCatalog(workflow, known);
  return [...mismatches, ...lintWorkflow(workflow, known)];
}

async function checkOnline(workflow: Workflow, redactor: ExtensibleRedactor, ledger?: string): Promise<Finding[]> {
  const findings: Finding[] = [];
  let localTools: ToolboxOptions["localTools"] | undefined;
  if (workflow.module) {
    // What the module logs must not end up in the report.
    reserveStdout();
    try {
      localTools = (await loadModule(workflow.module)).tools;
    } catch (error) {
      if (!(error instanceof PawlError)) throw error;
      const { message, hint } = error;
      findings.push({ severity: "error", code: "invalid_module", message, hint, at: ["module"] });
    }
  }
  const catalog = new Map(await listServers(workflow, { redactor, ledger, localTools }));
  // A module with no tools is listed too, so that a `local.NAME` is found wanting.
  if (localTools && !catalog.has("local")) catalog.set("local", { tools: new Map() });
  return [
    ...findings,
    ...checkWithheld(workflow, catalog),
    ...checkAgainstCatalog(workflow, catalog),
    ...lintWorkflow(workflow, catalog),
    ...(await checkQuotaNames(workflow, ledger)),
  ];
}

function summarise(diagnostics: readonly Diagnostic[]): string {
  const counts = (["error", "warning"] as const).flatMap((severity) => {
    const count = diagnostics.filter((diagnostic) => diagnostic.severity === severity).length;
    return count > 0 ? [paint(STYLES[severity], `${count} ${severity}${count > 1 ? "s" : ""}`)] : [];
  });
  return counts.join(", ") || paint("green", "no mistakes found");
}
