import type { Findings, Path } from "../../workflow/findings.js";
import {
  type Allow,
  allowedNames,
  type Catalog,
  findUpstreamTool,
  type State,
  type Workflow,
} from "../../workflow/index.js";

/** Clients add a prefix of their own, and many refuse other characters. */
const SAFE_NAME = /^(?!pawl_)[\w-]{1,40}$/;
const MOST_NAMES_SHOWN = 8;

/** Reports the writes that a glob lets through, and names that some clients can't take. */
export function lintAllows(workflow: Workflow, catalog: Catalog, findings: Findings): void {
  const byFoldedName = new Map<string, string>();
  const checkFolding = (name: string, at: Path) => {
    const other = byFoldedName.get(name.replaceAll("-", "_")) ?? name;
    byFoldedName.set(name.replaceAll("-", "_"), other);
    if (other === name) return;
    findings.warning("odd_name", at, `some clients can't tell "${name}" from "${other}"`, {
      hint: "They read - as _. Give one of the tools another name.",
      onKey: true,
    });
  };

  for (const state of workflow.states.values()) {
    for (const { name, at } of state.tools.values()) checkFolding(name, at);
    for (const allow of state.allow) {
      const { server, pattern, isGlob, at } = allow;
      const names = isGlob ? takenIn(allow, state, workflow, catalog) : [pattern];
      for (const name of names) {
        checkFolding(name, at);
        if (SAFE_NAME.test(name)) continue;
        findings.warning("odd_name", at, `some clients refuse a tool called "${name}"`, {
          hint: `Offer it as an entry of tools with use: ${server}.${name}, named with up to 40 letters, digits, _ and -.`,
        });
      }

      const writes = names.filter((name) => !findUpstreamTool(catalog, `${server}.${name}`)?.annotations?.readOnlyHint);
      if (!isGlob || writes.length === 0) continue;
      const more = writes.length > MOST_NAMES_SHOWN ? ` and ${writes.length - MOST_NAMES_SHOWN} more` : "";
      const listed = `${writes.slice(0, MOST_NAMES_SHOWN).join(", ")}${more}`;
      findings.warning("write_by_glob", at, `${server}.${pattern} takes in tools that may write: ${listed}`, {
        hint: "Narrow the glob, or name each of them: in allow to leave it open, or under tools to guard it.",
      });
    }
  }
}

/** The tools that a state offers only because of this glob. */
function takenIn(glob: Allow, state: State, workflow: Workflow, catalog: Catalog): string[] {
  const { server } = glob;
  const isNamed = (name: string) =>
    state.tools.has(name) ||
    state.allow.some((other) => other.server === server && !other.isGlob && other.pattern === name);
  return allowedNames(workflow, glob, catalog.get(server)?.tools.keys()).filter((name) => !isNamed(name));
}
