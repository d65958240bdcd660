import { type Claim, clientListing, picks, type Selector, splitUse, type Workflow } from "../../workflow/index.js";
import { upstreamTools } from "../assumed-catalog.js";
import { sampleNames } from "./glob-samples.js";

/**
 * The tools that stand for all that a claim may pick. A glob in `allow` takes in names without end, so one is chosen
 * from each group that the file's patterns can't tell apart. Undefined when the patterns are too intricate for that.
 */
export function claimedTools(workflow: Workflow, { selector }: Claim): string[] | undefined {
  const isPicked = (use: string) => picks(selector, use);
  if (selector.calls?.every(({ isGlob }) => !isGlob))
    return selector.calls.map(({ source }) => source).filter(isPicked);

  const named = [...upstreamTools(workflow, [])];
  const allows = [...workflow.states.values()].flatMap(({ allow }) => allow.filter(({ isGlob }) => isGlob));
  const selectors = [selector, ...workflow.rules.map((rule) => rule.selector)];
  // A tool of the file hides an allowed tool of its name, so a sample must not have such a name.
  const taken = [...[...workflow.calls.values()].map(({ name }) => name), ...named.map((use) => splitUse(use).tool)];
  const uses = new Set(named);
  for (const server of new Set(allows.map((allow) => allow.server))) {
    const own = allows.filter((allow) => allow.server === server);
    if (workflow.builtIn.get(server) === "client") {
      // A client's tools are all known, and differ in more than their names.
      const names = [...clientListing().tools.keys()].filter((name) => own.some(({ matches }) => matches(name)));
      for (const name of names) uses.add(`${server}.${name}`);
      continue;
    }
    const patterns = [...own.map(({ pattern }) => pattern), ...selectors.flatMap((one) => toolPatterns(one, server))];
    const samples = sampleNames([...patterns, ...taken, "pawl_*"]);
    if (!samples) return undefined;
    const groups = new Map<string, string>();
    for (const name of samples.filter((sample) => own.some(({ matches }) => matches(sample)))) {
      const use = `${server}.${name}`;
      const traits = [own.map(({ matches }) => matches(name)), selectors.map((one) => picks(one, use))];
      const group = JSON.stringify([traits, taken.includes(name) && name]);
      if (!groups.has(group)) groups.set(group, use);
    }
    for (const use of groups.values()) uses.add(use);
  }
  return [...uses].filter(isPicked);
}

function toolPatterns({ calls = [], except }: Selector, server: string): string[] {
  return [...calls, ...except].flatMap((pattern) =>
    pattern.matchesServer(server) ? splitUse(pattern.source).tool : [],
  );
}
