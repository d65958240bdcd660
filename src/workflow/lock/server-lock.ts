import type { JsonObject } from "../../common/json.js";
import { passesThrough } from "../allows.js";
import { builtInCatalog } from "../built-in.js";
import type { Catalog, Difference, Listing } from "../catalog.js";
import type { Lock, State, Workflow } from "../model.js";
import { compare } from "./compare.js";
import { holdsMask, lockedDefinitions, needsElicitation } from "./definitions.js";
import { KIND_NAMES, type Kind } from "./kinds.js";

/** One server's part of a workflow's lock. It decides what the gate may see of that server. */
export class ServerLock {
  readonly #workflow: Workflow;
  readonly #lock: Lock;
  readonly #server: string;

  private constructor(workflow: Workflow, lock: Lock, server: string) {
    this.#workflow = workflow;
    this.#lock = lock;
    this.#server = server;
  }

  /** Undefined when the workflow has no lock. */
  static of(workflow: Workflow, server: string): ServerLock | undefined {
    return workflow.lock && new ServerLock(workflow, workflow.lock, server);
  }

  /** What the lock says that the server offers. A schema that held a secret is not known, and takes any arguments. */
  get listing(): Listing {
    return this.#listingOf((name, { sha256, ...entry }) => ({
      ...entry,
      name,
      ...(holdsMask(entry.inputSchema) && { inputSchema: { type: "object" } }),
    }));
  }

  /** Whether calls can be judged by `listing` just as they would be once the server has confirmed it. */
  get hasAllSchemas(): boolean {
    const tools = lockedDefinitions(this.#lock, this.#server, "tools");
    return ![...tools.values()].some(({ inputSchema }) => holdsMask(inputSchema));
  }

  /** A live listing without whatever differs from the lock. `mayAskAll`: the server was told it may ask any question. */
  screen(live: Listing, { mayAskAll = true } = {}): Listing {
    const differences = compare(this.#workflow, this.#lock, this.#server, live).map(({ difference, ...sides }) => ({
      ...difference,
      ...sides,
    }));
    // The lock's copy is served where it is whole, so that a client sees no change when the server has started.
    const confirmed = this.#listingOf((name, entry, kind) => {
      if (differences.some((one) => one.kind === kind && one.name === name)) return undefined;
      return holdsMask(entry) ? live[kind]?.get(name) : { ...entry, name };
    });
    const isExpected = (one: Difference) =>
      one.change === "unused" || (one.change === "removed" && !mayAskAll && needsElicitation(this.#lock, one));
    const withheld = differences.filter((one) => !isExpected(one));
    return { ...live, ...confirmed, ...(withheld.length > 0 && { withheld, fault: this.#noteOn(withheld) }) };
  }

  #listingOf(define: (name: string, entry: JsonObject, kind: Kind) => object | undefined): Listing {
    const kinds = KIND_NAMES.map((kind) => {
      const entries = [...lockedDefinitions(this.#lock, this.#server, kind)];
      const defined = entries.map(([name, entry]) => [name, define(name, entry, kind)] as const);
      return [kind, new Map(defined.filter(([, definition]) => definition))];
    });
    return Object.fromEntries(kinds);
  }

  /**
   * For a model, in any state. So it has no word of the server's, not even the name of a new tool, and it names only
   * tools that every run starts with.
   */
  #noteOn(withheld: readonly Difference[]): string {
    const names = withheld
      .filter(({ kind, change }) => kind === "tools" && change !== "added")
      .flatMap((difference) => firstNamesOf(difference, this.#workflow));
    const among = names.length > 0 ? ` That includes ${[...new Set(names)].join(", ")}.` : "";
    return `Part of what server "${this.#server}" offers has changed or is missing from the workflow's lock, and is withheld until an operator has reviewed it.${among}`;
  }
}

/** What is known of servers without starting them: the tools of built-in ones, and what the lock says of the rest. */
export function lockedCatalog(workflow: Workflow): Catalog {
  const locked = Object.keys(workflow.servers).flatMap((server) => {
    const lock = ServerLock.of(workflow, server);
    return lock ? [[server, lock.listing] as const] : [];
  });
  return new Map([...builtInCatalog(workflow), ...locked]);
}

/** The names under which a state, and the states that it begins in, always offer an upstream tool to the client. */
function firstNamesOf(tool: Difference, workflow: Workflow, state: State = workflow.root): string[] {
  if (state.minion) return [];
  const { server, name } = tool;
  const use = `${server}.${name}`;
  const declared = [...state.tools.values()].filter((call) => call.use === use);
  const entered = state.children.filter((child) => state.parallel || child.name === state.initial);
  return [
    ...declared.filter(({ when, byOperator }) => !when && !byOperator).map((call) => call.name),
    ...(passesThrough(workflow, state, use) ? [name] : []),
    ...entered.flatMap((child) => firstNamesOf(tool, workflow, child)),
  ];
}
