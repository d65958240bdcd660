import { Findings } from "../../workflow/findings.js";
import type { Catalog, Finding, Workflow } from "../../workflow/index.js";
import { routesOf } from "../../workflow/routes.js";
import { lintAllows } from "./allows.js";
import { lintApprovals } from "./approvals.js";
import { lintCommands } from "./commands.js";
import { lintGuards } from "./guards.js";
import { lintLoops } from "./loops.js";
import { lintObserved } from "./observed.js";
import { lintRules } from "./rules.js";
import { lintSchemas } from "./schemas.js";
import { lintSelfCertified } from "./self-certified.js";
import { lintStructure } from "./structure.js";
import { assignmentsOf, possibleValues } from "./values.js";

/**
 * Finds what a workflow may load with but hardly means. Without a catalog, globs are passed over, and a call counts
 * as a write unless it says `effect: read`.
 *
 * @example lintWorkflow(workflow).map(({ code }) => code) // ["unreachable_state"]
 */
export function lintWorkflow(workflow: Workflow, catalog: Catalog = new Map()): Finding[] {
  const findings = new Findings();
  const dead = lintGuards({ workflow, possible: possibleValues(workflow, assignmentsOf(workflow)), findings });
  const routes = new Map(
    [...workflow.states.values()].map((state) => [state, routesOf(state).filter(({ at }) => !dead.has(at))]),
  );
  lintStructure(workflow, routes, findings);
  lintLoops(workflow, routes, findings);
  lintAllows(workflow, catalog, findings);
  lintSelfCertified(workflow, catalog, routes, findings);
  lintApprovals(workflow, findings);
  lintRules(workflow, catalog, findings);
  lintObserved(workflow, findings);
  lintSchemas(workflow, findings);
  lintCommands(workflow, findings);
  return findings.all;
}
