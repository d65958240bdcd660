import { closure } from "../../common/collections.js";
import { kindOfTemplate } from "../../workflow/compile/kinds.js";
import type { Findings } from "../../workflow/findings.js";
import { type Call, compileTemplate, type Template, type Use, type Workflow } from "../../workflow/index.js";
import { isCommand, RIGHTS } from "../../workflow/shell.js";
import { sourcesOf } from "../sources.js";
import { assignmentsOf } from "./values.js";

/** A shell or an interpreter, followed by a flag such as `-c` whose value is a program. */
const RUNS_ITS_ARGUMENT = /(^|[/ ])(\w*sh|python[\d.]*|node|perl|ruby) (.* )?(-\w*[cep]|--eval)$/;

/** Reports a model's text where it would be run as code, or would choose a command's rights. */
export function lintCommands(workflow: Workflow, findings: Findings): void {
  const assignments = assignmentsOf(workflow);
  const sources = (template: Template, call: Call) => sourcesOf(template.expressions, { ...call, with: {} });
  const isDirect = (template: Template, call: Call) =>
    sources(template, call).names.some((name) => name === "goal" || (name === "args" && call.kind !== "step"));
  const setBy = (test: (template: Template, call: Call) => boolean) =>
    assignments.flatMap(({ variable, value, call }) => (test(value, call) ? variable : []));
  const modelsVariables = closure(setBy(isDirect), (variable) =>
    setBy((value, call) => sources(value, call).variables.includes(variable)),
  );

  const lint = ({ with: bound, at }: Pick<Use, "with" | "at">, call: Call) => {
    const holdsModelsText = (template: Template | undefined) =>
      template &&
      (isDirect(template, call) || sources(template, call).variables.some((one) => modelsVariables.has(one)));
    if (bound.command && codeIn(bound.command, workflow).some(holdsModelsText)) {
      findings.warning("command_injection", [...at, "with", "command"], "a model's text here can run any command", {
        hint: 'Write the command as a list, with that text as an argument of its own: [git, commit, -m, "${{ args.message }}"].',
      });
    }
    for (const right of RIGHTS.filter((name) => holdsModelsText(bound[name]))) {
      findings.warning("command_injection", [...at, "with", right], `a model's text chooses this command's ${right}`, {
        hint: "Write the list out, or narrow that text with require.",
      });
    }
  };
  for (const call of workflow.calls.values()) {
    for (const use of [call, call.undo, ...call.lookUps]) if (use && isCommand(workflow, use.use)) lint(use, call);
  }
}

/** The parts of a command that say what runs. Of a list, those are the program and any script that it is given. */
function codeIn(command: Template, { vars }: Workflow): Template[] {
  const { source } = command;
  if (!Array.isArray(source)) return kindOfTemplate(command, vars) === "list" ? [] : [command];
  return source
    .filter((_, index) => index === 0 || RUNS_ITS_ARGUMENT.test(source.slice(0, index).join(" ")))
    .map((word) => compileTemplate(word));
}
