import type { Path } from "../../workflow/findings.js";
import { type Finding, ROOT, splitUse, suggest, unsetVariables, type Workflow } from "../../workflow/index.js";
import { upstreamTools } from "../assumed-catalog.js";
import {
  ACTIONS,
  type Answers,
  ENDINGS,
  type Expectation,
  listOf,
  type Scenario,
  type ScenarioFile,
  type Step,
  toolOf,
} from "./format.js";

/** The mistakes that the file's shape does not show, above all those that would let a scenario pass unearned. */
export function checkScenarios(workflow: Workflow, file: ScenarioFile): Finding[] {
  return [
    ...Object.keys(file.tools ?? {}).flatMap((use) => checkUse(workflow, use, ["tools", use])),
    ...checkAnswers(workflow, file.answers, []),
    ...file.scenarios.flatMap(({ vars, marks, spent, answers, steps }, index) => {
      const at = ["scenarios", index];
      const expects = steps.some(({ expect }) => expect);
      return [
        ...(expects ? [] : [mistake(at, "this scenario expects nothing", "Give one of its steps an expect.")]),
        ...checkVars(workflow, vars, at),
        ...checkMarks(workflow, marks, [...at, "marks"]),
        ...checkUnset(workflow, vars, at),
        ...checkSpent(workflow, spent, at),
        ...checkAnswers(workflow, answers, at),
        ...steps.flatMap((step, number) => checkStep(workflow, step, [...at, "steps", number])),
      ];
    }),
  ];
}

function checkStep(workflow: Workflow, step: Step, at: Path): Finding[] {
  const [action, second] = ACTIONS.filter((key) => key in step);
  const isStrayItem = "item" in step && !step.minion && !step.minion_ends;
  const misplaced = [
    ...["arguments", ...ENDINGS]
      .filter((key) => key in step && !(key === "result" && step.resolve === "done"))
      .map((key) => [key]),
    ...["outcome", "code", "says"].filter((key) => key in (step.expect ?? {})).map((key) => ["expect", key]),
  ];
  return [
    ...(second ? [mistake([...at, second], `this step has ${action} already`, "Begin a new step with a dash.")] : []),
    ...(action || step.expect ? [] : [mistake(at, "this step does nothing", `Add one of ${ACTIONS.join(", ")}.`)]),
    ...(isStrayItem ? [mistake([...at, "item"], "item belongs to a minion's step", "Remove it.")] : []),
    ...(step.as && !step.approve && !step.deny
      ? [mistake([...at, "as"], "as belongs to approve or deny", "Remove it.")]
      : []),
    ...(toolOf(step) ? [] : misplaced).map((path) =>
      mistake([...at, ...path], `${path.at(-1)} belongs to a call`, "Move it into the step that calls."),
    ),
    ...checkMarks(workflow, step.mark, [...at, "mark"]),
    ...checkEnding(step, at),
    ...checkAnswers(workflow, step.answers, at),
    ...(step.expect ? checkExpectation(workflow, step.expect, [...at, "expect"]) : []),
  ];
}

function checkExpectation(workflow: Workflow, expect: Expectation, at: Path): Finding[] {
  const states = [...workflow.states.keys()].filter((name) => name !== ROOT);
  const isEmpty = Object.keys(expect).every((key) => key === "vars" && !Object.keys(expect.vars ?? {}).length);
  return [
    ...(isEmpty ? [mistake(at, "this expects nothing", "Name a state, an outcome or an offer.")] : []),
    ...listOf(expect.state).flatMap((name) => checkName(name, states, "state", [...at, "state"])),
    ...listOf(expect.not_offered).flatMap((name) =>
      checkName(name, offerable(workflow, name), "tool", [...at, "not_offered"]),
    ),
    ...checkVars(workflow, expect.vars, at),
    ...checkMarks(workflow, expect.marks, [...at, "marks"]),
  ];
}

function checkMarks({ marks }: Workflow, written: string | string[] | undefined, at: Path): Finding[] {
  return listOf(written).flatMap((mark) => checkName(mark, [...marks], "mark", at));
}

function offerable({ states }: Workflow, name: string): string[] {
  return [...states.values()].flatMap(({ tools, allow }) => [
    ...tools.keys(),
    ...allow.map(({ pattern, matches }) => (matches(name) ? name : pattern)),
  ]);
}

function checkAnswers(workflow: Workflow, answers: Answers | undefined, owner: Path): Finding[] {
  return Object.entries(answers ?? {}).flatMap(([use, written]) => {
    const at = [...owner, "answers", use];
    const endings = listOf(written).flatMap((answer, index) => {
      const place = Array.isArray(written) ? [...at, index] : at;
      if (ENDINGS.some((key) => key in answer)) return checkEnding(answer, place);
      return [mistake(place, "this answer says nothing", "Give it a result, an error or a fault.")];
    });
    return [...checkUse(workflow, use, at), ...endings];
  });
}

function checkEnding(owner: object, at: Path): Finding[] {
  const [first, second] = ENDINGS.filter((key) => key in owner);
  return second ? [mistake([...at, second], `a tool can't give both ${first} and ${second}`, "Keep one.")] : [];
}

function checkUse(workflow: Workflow, use: string, at: Path): Finding[] {
  return checkName(use, [...upstreamTools(workflow, [splitUse(use).tool])], "upstream tool", at);
}

function checkVars(workflow: Workflow, vars: object | undefined, owner: Path): Finding[] {
  const known = Object.keys(workflow.vars);
  return Object.keys(vars ?? {}).flatMap((name) => checkName(name, known, "variable", [...owner, "vars", name]));
}

function checkSpent({ rules }: Workflow, spent: Scenario["spent"] = [], owner: Path): Finding[] {
  const quotas = new Map(rules.flatMap(({ name, quota }) => (quota ? [[name, quota]] : [])));
  return spent.flatMap(({ rule, per }, index) => {
    const at = [...owner, "spent", index];
    const quota = quotas.get(rule);
    if (!quota) return checkName(rule, [...quotas.keys()], "quota", [...at, "rule"]);
    if (quota.per && per === undefined)
      return [mistake(at, `the quota ${rule} has a per`, "Say under which key, in per.")];
    return quota.per || per === undefined
      ? []
      : [mistake([...at, "per"], `the quota ${rule} has no per`, "Remove it.")];
  });
}

/** A guard would compare with the `${VAR}` itself, and refuse for a reason that no real run has. */
function checkUnset(workflow: Workflow, vars: object | undefined, at: Path): Finding[] {
  const hint = "Give it a value under this scenario's vars, or set the environment variable.";
  return unsetVariables(workflow)
    .filter((name) => !Object.hasOwn(vars ?? {}, name))
    .map((name) => mistake(at, `vars.${name} needs an environment variable that is not set`, hint));
}

function checkName(name: string, known: readonly string[], kind: string, at: Path): Finding[] {
  if (known.includes(name)) return [];
  return [
    mistake(at, `the workflow has no ${kind} ${JSON.stringify(name)}`, suggest(name, new Set(known), `${kind}s`)),
  ];
}

function mistake(at: Path, message: string, hint: string): Finding {
  return { severity: "error", code: "invalid_scenario", at, onKey: true, message, hint };
}
