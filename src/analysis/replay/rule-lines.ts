import { type Json, objectOf } from "../../common/json.js";
import { formatPath, type Inspection, type Path, type Workflow } from "../../workflow/index.js";

/** The line of the file that has the rule with this id. Null for Pawl's own checks, and for a rule that is gone. */
export function lineOfRule(rule: string, workflow: Workflow, locate: Inspection["locate"]): number | null {
  const at =
    [...workflow.rules, ...workflow.observedRules].find(({ name }) => name === rule)?.at ??
    findPath(rule, workflow.definition, []);
  if (!at) return null;
  return locate([{ severity: "warning", code: "rule", message: rule, at, onKey: true }])[0]?.line ?? null;
}

function findPath(written: string, value: Json | undefined, path: Path): Path | undefined {
  const soFar = formatPath(path);
  if (soFar === written) return path.length > 1 ? path : undefined;
  if (!written.startsWith(soFar)) return undefined;
  const parts = Array.isArray(value) ? [...value.entries()] : Object.entries(objectOf(value));
  for (const [key, part] of parts) {
    const found = findPath(written, part, [...path, key]);
    if (found) return found;
  }
  return undefined;
}
