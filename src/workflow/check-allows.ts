import { takesIn } from "./allows.js";
import type { Catalog } from "./catalog.js";
import type { Findings, Path } from "./findings.js";
import type { Allow, State, Workflow } from "./model.js";
import { descendants } from "./regions.js";

/** A name on offer. `use` is set when an `allow` gives it. */
interface Offered {
  readonly name: string;
  readonly use?: string;
  readonly at: Path;
}

/** Reports a glob that takes in nothing, and a name that would stand for two tools at once. */
export function checkAllows(workflow: Workflow, catalog: Catalog, findings: Findings): void {
  const allowed = new Map<State, Offered[]>();
  for (const state of workflow.states.values()) {
    const offered = state.allow.flatMap((allow) => expand(allow, workflow, catalog, findings));
    allowed.set(state, offered);
    reportClashes(
      offered.map((one) => [one]),
      "another entry of allow",
      findings,
    );
  }
  const offeredIn = (state: State): Offered[] =>
    state.minion
      ? []
      : [...(allowed.get(state) ?? []), ...[...state.tools.values()].map(({ name, at }) => ({ name, at }))];
  for (const { parallel, children } of workflow.states.values()) {
    if (!parallel) continue;
    reportClashes(
      children.map((region) => descendants(region).flatMap(offeredIn)),
      "another region",
      findings,
    );
  }
}

function expand(allow: Allow, workflow: Workflow, catalog: Catalog, findings: Findings): Offered[] {
  const { server, pattern, isGlob, at } = allow;
  const listing = catalog.get(server);
  if (!listing || listing.fault !== undefined) return [];
  const matched = [...listing.tools.keys()].filter((name) => allow.matches(name));
  const names = matched.filter((name) => takesIn(workflow, allow, name));
  if (isGlob && names.length === 0) {
    const hint =
      matched.length > 0
        ? "A glob never takes in a tool that a tools entry or a step uses."
        : `The server has: ${[...listing.tools.keys()].join(", ") || "no tools"}.`;
    findings.warning("empty_glob", at, `${server}.${pattern} takes in no tool`, { hint });
  }
  return names.map((name) => ({ name, use: `${server}.${name}`, at }));
}

/** The same upstream tool, allowed twice, is no clash. */
function reportClashes(groups: readonly Offered[][], rival: string, findings: Findings): void {
  const earlier = new Map<string, Offered>();
  for (const group of groups) {
    for (const { name, use, at } of group) {
      const other = earlier.get(name);
      if (!other || other.use === use) continue;
      findings.error("name_clash", at, `${rival} also offers a tool called "${name}"`, {
        hint: "Offer one of them under another name, as an entry of tools with use.",
      });
    }
    for (const offered of group) earlier.set(offered.name, offered);
  }
}
