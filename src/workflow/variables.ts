import { valueAt } from "../common/json.js";
import { mentionsEnvironment } from "./compile/environment.js";
import type { Workflow } from "./model.js";

/** The variables whose starting value depends on where pawl runs. */
export function variablesFromEnvironment({ vars, definition }: Workflow): string[] {
  return Object.keys(vars).filter((name) => mentionsEnvironment(valueAt(definition, ["vars", name])));
}

/** Those of them that still have their `${VAR}`, because the workflow was loaded without it. */
export function unsetVariables(workflow: Workflow): string[] {
  return variablesFromEnvironment(workflow).filter((name) => mentionsEnvironment(workflow.vars[name]));
}
