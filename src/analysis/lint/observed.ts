import type { Findings } from "../../workflow/findings.js";
import type { Requirement, Workflow } from "../../workflow/index.js";

const HINT = "`pawl search --rule` shows what it would have refused. Remove observe to enforce it.";

/** Lists what is only observed, so that nobody takes it for a guard. */
export function lintObserved({ rules, observedRules, calls }: Workflow, findings: Findings): void {
  const listEntries = (entries: readonly Requirement[], owner: string) => {
    for (const { at } of entries) {
      const message = `this requirement of ${owner} is only observed, and refuses nothing`;
      findings.warning("observed", [...at, "observe"], message, { hint: HINT });
    }
  };
  for (const { name, at, require, marks } of observedRules) {
    if (rules.some((enforced) => enforced.name === name)) {
      listEntries(require, `the rule "${name}"`);
      continue;
    }
    const unmarked = marks.length ? `. It does not set ${marks.map((mark) => `marks.${mark}`).join(" or ")}` : "";
    const message = `the rule "${name}" is only observed, and refuses nothing${unmarked}`;
    findings.warning("observed", [...at, "observe"], message, { hint: HINT });
  }
  for (const { name, observed } of calls.values()) listEntries(observed, name);
}
