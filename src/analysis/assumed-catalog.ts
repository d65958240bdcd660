import { type Catalog, splitUse, type UpstreamTool, type Workflow } from "../workflow/index.js";
import { lockedCatalog } from "../workflow/lock/index.js";

interface Known {
  /** The names that were called. A glob takes in those that it matches. */
  readonly called: Iterable<string>;
  /** Each `server.tool` that is known to exist. No other server is taken to have a tool of its name. */
  readonly used?: Iterable<string>;
  /** Each `server.tool` that is known to only read. */
  readonly reads?: Iterable<string>;
}

/**
 * What the upstreams are taken to offer when none is started: what their lock says. Where there is none, every tool
 * accepts any arguments. Like a tool without `readOnlyHint`, it writes,
 * unless it is among `reads` or the workflow looks it up.
 */
export function assumeCatalog(workflow: Workflow, { called, used = [], reads = [] }: Known): Catalog {
  const placed = new Set([...used].map((use) => splitUse(use).tool));
  const unplaced = [...called].filter((name) => !placed.has(name));
  const readers = new Set([...reads, ...lookedUp(workflow)]);
  const catalog = new Map<string, { tools: Map<string, UpstreamTool> }>();
  for (const use of [...upstreamTools(workflow, unplaced), ...used]) {
    const { server, tool: name } = splitUse(use);
    const listing = catalog.get(server) ?? { tools: new Map() };
    const annotations = readers.has(use) ? { readOnlyHint: true } : undefined;
    listing.tools.set(name, { name, inputSchema: { type: "object" }, annotations });
    catalog.set(server, listing);
  }
  return new Map([...catalog, ...lockedCatalog(workflow)]);
}

/** Each `server.tool` that the workflow names, or that one of its globs makes of a called name. */
export function upstreamTools(workflow: Workflow, called: Iterable<string>): Set<string> {
  const names = [...called];
  const allowed = [...workflow.states.values()]
    .flatMap((state) => state.allow)
    .flatMap(({ server, pattern, isGlob, matches }) =>
      (isGlob ? names.filter(matches) : [pattern]).map((name) => `${server}.${name}`),
    );
  const used = [...workflow.calls.values()].flatMap(({ use, undo }) => [use, undo?.use]);
  return new Set([...used, ...allowed, ...lookedUp(workflow), workflow.notify?.use].filter((use) => use !== undefined));
}

function lookedUp({ calls }: Workflow): string[] {
  return [...calls.values()].flatMap(({ lookUps }) => lookUps.map(({ use }) => use));
}
