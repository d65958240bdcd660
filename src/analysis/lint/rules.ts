import { writes } from "../../states/index.js";
import type { Findings } from "../../workflow/findings.js";
import {
  allowedNames,
  type Catalog,
  findUpstreamTool,
  matchesUse,
  picks,
  type Rule,
  relayedUses,
  suggest,
  type UsePattern,
  type Workflow,
} from "../../workflow/index.js";

/** What a model, a minion or a step can call. */
interface Reachable {
  /** `writes` is undefined where neither the file nor a listing says. */
  readonly calls: readonly { readonly use: string; readonly writes: boolean | undefined }[];
  /** The servers whose tools a glob allows, and that were not listed. They may have any tool. */
  readonly openServers: readonly string[];
}

/** Warns of a rule that picks nothing, and of an entry of `calls` that does, since a misspelt one guards nothing. */
export function lintRules(workflow: Workflow, catalog: Catalog, findings: Findings): void {
  const rules = new Map([...workflow.rules, ...workflow.observedRules].map((rule) => [rule.name, rule]));
  if (!rules.size) return;
  const reachable = reachableIn(workflow, catalog);
  const uses = reachable.calls.map(({ use }) => use);
  const isIdle = (pattern: UsePattern) =>
    !uses.some((use) => matchesUse(pattern, use)) && !reachable.openServers.some(pattern.matchesServer);

  for (const rule of rules.values()) {
    const idle = rule.selector.calls?.filter(isIdle) ?? [];
    const hintFor = ({ source }: UsePattern) => suggest(source, uses, "tools that can be called");
    if (picksNothing(rule, reachable)) {
      const hint = idle[0] ? hintFor(idle[0]) : "Its except and effect leave out every tool that can be called.";
      findings.warning("empty_rule", [...rule.at, "name"], `the rule "${rule.name}" picks nothing`, { hint });
      continue;
    }
    for (const pattern of idle) {
      const message = `${pattern.source} picks nothing for the rule "${rule.name}"`;
      findings.warning("empty_glob", pattern.at, message, { hint: hintFor(pattern) });
    }
  }
}

function picksNothing({ selector }: Rule, { calls, openServers }: Reachable): boolean {
  if (calls.some((call) => picks(selector, call.use, call.writes))) return false;
  return !openServers.some((server) => selector.calls?.some((pattern) => pattern.matchesServer(server)) ?? true);
}

function reachableIn(workflow: Workflow, catalog: Catalog): Reachable {
  const isListed = (server: string) => catalog.has(server) && catalog.get(server)?.fault === undefined;
  const allows = [...workflow.states.values()].flatMap(({ allow }) => allow);
  const allowed = allows.flatMap((allow) =>
    allowedNames(workflow, allow, catalog.get(allow.server)?.tools.keys()).map((name) => `${allow.server}.${name}`),
  );
  const relayed = [...workflow.states.values()].flatMap(relayedUses).map((use) => ({ use, effect: "read" as const }));
  const calls = [...workflow.calls.values(), ...relayed, ...allowed.map((use) => ({ use, effect: undefined }))];
  return {
    calls: calls.flatMap(({ use, effect }) => {
      if (use === undefined) return [];
      const isKnown = effect !== undefined || findUpstreamTool(catalog, use) !== undefined;
      return [{ use, writes: isKnown ? writes({ use, effect }, catalog) : undefined }];
    }),
    openServers: allows.flatMap(({ server, isGlob }) => (isGlob && !isListed(server) ? [server] : [])),
  };
}
