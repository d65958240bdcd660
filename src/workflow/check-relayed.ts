import type { Catalog } from "./catalog.js";
import type { Findings } from "./findings.js";
import type { Allow, State, Workflow } from "./model.js";
import { suggest } from "./nearest.js";
import { descendants } from "./regions.js";

/** Reports prompts that don't exist, and names and URIs that two servers would share. */
export function checkRelayed(workflow: Workflow, catalog: Catalog, findings: Findings): void {
  const namesOf = ({ server, matches }: Allow) => [...(catalog.get(server)?.prompts?.keys() ?? [])].filter(matches);
  for (const state of workflow.states.values()) {
    const rivals = [state, ...inEarlierRegions(state)];
    for (const [index, entry] of state.prompts.entries()) {
      const names = namesOf(entry);
      if (!names.length) reportMissing(entry, catalog, findings);
      const earlier = rivals.flatMap(({ prompts }, rank) => (rank ? prompts : prompts.slice(0, index)));
      const taken = new Set(earlier.filter(({ server }) => server !== entry.server).flatMap(namesOf));
      for (const name of names.filter((one) => taken.has(one))) {
        findings.error("name_clash", entry.at, `another server also offers a prompt called "${name}"`, {
          hint: "Prompts keep their own names, so offer only one of the two here.",
        });
      }
    }
    for (const [index, entry] of state.resources.entries()) {
      const earlier = rivals.flatMap(({ resources }, rank) => (rank ? resources : resources.slice(0, index)));
      const rival = earlier.find((other) => other.server !== entry.server && other.overlaps(entry));
      if (!rival || rival.isEverything || entry.isEverything) continue;
      findings.warning("name_clash", entry.at, `${rival.pattern} of "${rival.server}" takes in some of the same URIs`, {
        hint: "Such a URI is read from the first server that lists it, or has a template for it.",
      });
    }
  }
}

function reportMissing({ server, pattern, isGlob, at }: Allow, catalog: Catalog, findings: Findings): void {
  const { prompts, fault } = catalog.get(server) ?? {};
  if (!prompts || fault !== undefined) return;
  if (isGlob) {
    const hint = `The server has: ${[...prompts.keys()].join(", ") || "no prompts"}.`;
    findings.warning("empty_glob", at, `${server}.${pattern} takes in no prompt`, { hint });
  } else {
    const details = { hint: suggest(pattern, prompts.keys(), "prompts"), near: pattern };
    findings.error("unknown_prompt", at, `the server "${server}" has no prompt "${pattern}"`, details);
  }
}

/** The states that can be active beside this one, and come before it in the file. */
function inEarlierRegions(state: State): State[] {
  const { parent } = state;
  if (!parent) return [];
  const regions = parent.parallel ? parent.children.slice(0, parent.children.indexOf(state)) : [];
  return [...regions.flatMap(descendants), ...inEarlierRegions(parent)];
}
