import {
  type Catalog,
  findUpstreamTool,
  splitUse,
  type UpstreamTool,
  usesOf,
  type Workflow,
} from "../../../workflow/index.js";
import { lockedCatalog } from "../../../workflow/lock/index.js";

/** What servers are supposed to say of some tools: that one reads, that it writes, or nothing, since it is gone. */
export type Suppositions = Readonly<Record<string, "read" | "write" | "gone">>;

/**
 * The catalogs that a run may meet. No server is asked, so each tool takes any arguments, and may read or write. A
 * locked tool is either as its lock says, or gone.
 */
export class Catalogs {
  readonly #base: Catalog;
  readonly #locked: Catalog;
  readonly #made = new Map<string, Catalog>();

  constructor(workflow: Workflow, followed: readonly string[]) {
    const named = [...followed, ...[...workflow.calls.values()].flatMap(usesOf)];
    this.#locked = lockedCatalog(workflow);
    const assumed = (use: string): Change => {
      // Nothing holds a server to its outputSchema, so a result stays wholly unknown.
      const { inputSchema = { type: "object" }, annotations } = findUpstreamTool(this.#locked, use) ?? {};
      return [use, { name: splitUse(use).tool, inputSchema, annotations }];
    };
    this.#base = revised(new Map(), named.map(assumed));
  }

  /** Every tool by this name, whichever server has it. */
  namesakes(name: string): string[] {
    return [...this.#base].flatMap(([server, { tools }]) => (tools.has(name) ? [`${server}.${name}`] : []));
  }

  /** The gate remembers its tools by catalog, so equal suppositions give the same object. */
  under(suppositions: Suppositions): Catalog {
    const entries = Object.entries(suppositions).sort();
    const key = JSON.stringify(entries);
    let catalog = this.#made.get(key);
    if (!catalog) {
      const changes = entries.map(([use, said]): Change => {
        const tool = said === "gone" ? undefined : findUpstreamTool(this.#base, use);
        if (findUpstreamTool(this.#locked, use)) return [use, tool];
        return [use, tool && { ...tool, annotations: { readOnlyHint: said === "read" } }];
      });
      catalog = revised(this.#base, changes);
      this.#made.set(key, catalog);
    }
    return catalog;
  }
}

type Change = readonly [use: string, tool: UpstreamTool | undefined];

function revised(catalog: Catalog, changes: readonly Change[]): Catalog {
  const copies = new Map<string, { tools: Map<string, UpstreamTool> }>();
  for (const [use, upstream] of changes) {
    const { server, tool } = splitUse(use);
    const copy = copies.get(server) ?? { tools: new Map(catalog.get(server)?.tools) };
    copies.set(server, copy);
    if (upstream) copy.tools.set(tool, upstream);
    else copy.tools.delete(tool);
  }
  return new Map([...catalog, ...copies]);
}
