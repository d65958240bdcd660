import type { Command } from "commander";
import { loadRules } from "../../analysis/load-rules.js";
import { findScenarioFile, runScenarioFile, type ScenarioResult } from "../../analysis/scenarios/index.js";
import { printable } from "../../common/printable.js";
import { paint } from "../../terminal/style.js";
import { addCommand, type CommonOptions } from "../command.js";
import { EXIT } from "../exit.js";
import { print, printJson } from "../output.js";

export function register(program: Command): void {
  addCommand(program, "test <workflow> [scenarios...]", {
    summary: "play your own scenarios against a workflow, with no upstream",
    arguments: { scenarios: "YAML files (default: NAME.test.yaml or scenarios.yaml, beside the workflow)" },
    example: "pawl test workflow.yaml",
  }).action(async (path: string, named: string[], options: CommonOptions) => {
    const workflow = await loadRules(path);
    const scenarios: ScenarioResult[] = [];
    for (const file of named.length ? named : [findScenarioFile(path)]) {
      scenarios.push(...(await runScenarioFile(workflow, file)));
    }

    const failed = scenarios.filter(({ passed }) => !passed).length;
    const passed = scenarios.length - failed;
    if (failed) process.exitCode = EXIT.failed;
    if (options.json) return printJson({ passed, failed, scenarios });
    scenarios.forEach(printScenario);
    print(`\n${passed} passed, ${failed} failed`);
  });
}

function printScenario({ file, name, passed, failures }: ScenarioResult): void {
  print(`${passed ? paint("green", "pass") : paint("red", "FAIL")}  ${printable(name)}`);
  for (const { line, message, expected, actual } of failures) {
    print(`      ${paint("bold", printable(`${file}:${line}:`))} ${printable(message)}`);
    if (expected === undefined) continue;
    print(`        expected  ${printable(JSON.stringify(expected))}`);
    print(`        actual    ${printable(JSON.stringify(actual))}`);
  }
  for (const note of new Set(failures.flatMap(({ notes }) => notes))) print(`      ${paint("dim", printable(note))}`);
}
