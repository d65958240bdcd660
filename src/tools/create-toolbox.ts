import { messageOf } from "../common/errors.js";
import { type Catalog, splitUse } from "../workflow/catalog.js";
import type { ServerLock } from "../workflow/lock/index.js";
import type { Workflow } from "../workflow/model.js";
import { unsent } from "./answers.js";
import { CircuitBreaker } from "./circuit-breaker.js";
import { dispatch } from "./dispatch.js";
import type { LocalTool } from "./local/define-tool.js";
import { LocalSource } from "./local/local-source.js";
import { ShellSource } from "./shell/shell-source.js";
import type { Source, Surroundings } from "./source.js";
import type { Toolbox } from "./toolbox.js";
import { Upstream } from "./upstream/upstream.js";

export interface ToolboxOptions extends Surroundings {
  readonly servers: Workflow["servers"];
  readonly shells?: Workflow["shells"];
  /** The tools that are listed but that nobody here can call, by server. */
  readonly listedOnly?: Catalog;
  readonly localTools: Readonly<Record<string, LocalTool>>;
  readonly lockOf?: (server: string) => ServerLock | undefined;
}

/** Gathers a workflow's servers and local tools behind one `send`. It starts nothing. */
export function createToolbox({
  servers,
  shells = {},
  listedOnly = new Map(),
  localTools,
  lockOf,
  ...surroundings
}: ToolboxOptions): Toolbox {
  const { clock, logger, maskText } = surroundings;
  const members = new Map<string, { source: Source; breaker?: CircuitBreaker }>();
  const listeners = new Set<(catalog: Catalog) => void>();
  const snapshot = (): Catalog =>
    new Map([...listedOnly, ...[...members].map(([name, { source }]) => [name, source.listing] as const)]);
  const add = (name: string, source: Source) => members.set(name, { source, breaker: new CircuitBreaker(name, clock) });

  for (const [name, server] of Object.entries(servers)) {
    add(name, new Upstream(name, server, surroundings, { lock: lockOf?.(name), onListingChange: publish }));
  }
  // A command that runs out of time says nothing of the next one, so a shell has no breaker.
  for (const [name, shell] of Object.entries(shells))
    members.set(name, { source: new ShellSource(shell, surroundings) });
  if (Object.keys(localTools).length > 0) add("local", new LocalSource(localTools));

  let catalog = snapshot();
  let firstListing: Promise<unknown> | undefined;
  let announcing = false;
  let closing: Promise<unknown> | undefined;

  function publish(): void {
    catalog = snapshot();
    // Listeners never see a catalog in which a server has neither tools nor a fault yet.
    if (!announcing || closing) return;
    for (const listener of listeners) {
      try {
        listener(catalog);
      } catch (error) {
        logger.error({ cause: maskText(messageOf(error)) }, "A catalog listener failed");
      }
    }
  }

  function listAll(): Promise<unknown> | undefined {
    const waits = [];
    for (const { source } of members.values()) {
      const wait = source.list();
      if (wait && !source.isProvisional) waits.push(wait);
    }
    return waits.length > 0 ? Promise.all(waits) : undefined;
  }

  return {
    async catalog(isNeeded, options) {
      if (closing) return catalog;
      if (!announcing) firstListing ??= listAll();
      const wait = announcing ? listAll() : firstListing;
      if (wait) await wait;
      announcing = true;
      if (options?.isLive) await Promise.all([...members.values()].map(({ source }) => source.list()));
      if (!isNeeded) return catalog;
      for (const [name, { source }] of members) {
        if (source.starting && isNeeded(name, catalog)) await source.starting;
      }
      return catalog;
    },

    starting: (server) => members.get(server)?.source.starting,

    onCatalogChange(listener) {
      listeners.add(listener);
      return () => void listeners.delete(listener);
    },

    send(request, options = {}) {
      if (closing) return Promise.resolve(unsent("Pawl is shutting down."));
      const member = members.get(splitUse(request.use).server);
      if (!member) return Promise.resolve(unsent(`The workflow has no server for ${request.use}.`));
      const { source, breaker } = member;
      const call = () => dispatch(source, request, options, surroundings);
      const send = () => breaker?.guard(call) ?? call();
      // Without a lock this wait comes before the call is judged. Either way it uses none of the call's timeout.
      const start = source.isProvisional ? source.list() : undefined;
      return start ? start.then(send) : send();
    },

    resourcesOf: (server) => members.get(server)?.source.resources,

    withheld: () => [...catalog.values()].flatMap(({ withheld = [] }) => withheld),

    async close() {
      closing ??= Promise.all([...members.values()].map(({ source }) => source.close()));
      await closing;
    },
  };
}
