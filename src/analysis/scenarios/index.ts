import { existsSync } from "node:fs";
import { join, parse } from "node:path";
import { PawlError } from "../../common/errors.js";
import { createGate, type Gate } from "../../states/index.js";
import { checkShape, hasErrors, readYamlFile, splitUse, type Workflow, WorkflowError } from "../../workflow/index.js";
import { assumeCatalog } from "../assumed-catalog.js";
import { checkScenarios } from "./check.js";
import { listOf, type ScenarioFile, scenarioFile } from "./format.js";
import { type Failure, runScenario } from "./run-scenario.js";

export interface ScenarioResult {
  readonly file: string;
  readonly name: string;
  readonly passed: boolean;
  readonly failures: readonly (Omit<Failure, "at"> & { readonly line: number })[];
}

/** The scenario file that lies beside a workflow's file. */
export function findScenarioFile(workflowPath: string): string {
  const { dir, name } = parse(workflowPath);
  const candidates = [`${name}.test.yaml`, "scenarios.yaml"];
  const found = candidates.map((candidate) => join(dir, candidate)).find((path) => existsSync(path));
  if (found) return found;
  throw new PawlError("invalid_input", `There are no scenarios beside ${workflowPath}.`, {
    hint: `Write them in ${candidates.join(" or ")}, or name their file after the workflow's.`,
  });
}

/** Plays each scenario of a file against the gate. It throws if the file has mistakes, and then plays none. */
export async function runScenarioFile(workflow: Workflow, path: string): Promise<ScenarioResult[]> {
  const { value, diagnostics, locate, render } = await readYamlFile(path);
  const file = value as ScenarioFile;
  const misshapen = value === undefined ? [] : checkShape(scenarioFile, value);
  const findings = value === undefined || misshapen.length ? misshapen : checkScenarios(workflow, file);
  const mistakes = [...diagnostics, ...locate(findings)];
  if (hasErrors(mistakes)) throw new WorkflowError(render(mistakes), mistakes);

  const gate = gateFor(workflow, file);
  return file.scenarios.map((scenario, index) => {
    const failures = runScenario(gate, scenario, file.answers).map(({ at, ...failure }) => {
      const place = ["scenarios", index, ...at];
      const [found] = locate([{ severity: "error", code: "failed", message: "", at: place, onKey: true }]);
      return { line: found?.line ?? 1, ...failure };
    });
    return { file: path, name: scenario.name, passed: failures.length === 0, failures };
  });
}

function gateFor(workflow: Workflow, { tools = {}, scenarios }: ScenarioFile): Gate {
  const named = scenarios
    .flatMap(({ steps }) => steps)
    .flatMap(({ call, minion, expect }) =>
      [call, minion, expect?.offer, expect?.offered, expect?.not_offered].flatMap(listOf),
    );
  const listed = Object.keys(tools);
  const catalog = assumeCatalog(workflow, {
    called: new Set([...named, ...listed.map((use) => splitUse(use).tool)]),
    reads: listed.filter((use) => tools[use] === "read"),
  });
  return createGate(workflow, { catalog, canSend: true });
}
