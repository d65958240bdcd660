import { writes } from "../../states/index.js";
import { type Catalog, splitUse, type Workflow } from "../../workflow/index.js";

/** What the recorded names mean under one workflow. */
export class Names {
  readonly #workflow: Workflow;
  /** The upstream tools that steps and look-ups ask. No other's answers are worth keeping. */
  readonly #asked: ReadonlySet<string | undefined>;
  readonly #uses = new Map<string, Set<string>>();
  readonly #reads = new Set<string>();

  constructor(workflow: Workflow, catalog: Catalog) {
    this.#workflow = workflow;
    const asking = [...workflow.calls.values()].flatMap((call) => [
      ...call.lookUps,
      ...(call.kind === "step" ? [call] : []),
    ]);
    this.#asked = new Set(asking.map(({ use }) => use));
    for (const [server, { tools }] of catalog) {
      for (const { name, annotations } of tools.values()) {
        this.#link(name, `${server}.${name}`);
        if (annotations?.readOnlyHint) this.#reads.add(name).add(`${server}.${name}`);
      }
    }
    for (const call of workflow.calls.values()) {
      const { name, use } = call;
      if (use && !Object.keys(call.with).length) this.#link(name, use);
      if (writes(call, catalog)) continue;
      this.#reads.add(name);
      if (use) this.#reads.add(splitUse(use).tool);
    }
  }

  /** The upstream tools that a call of this name may have reached with its arguments as they are. */
  usesOf(name: string): Iterable<string> {
    return this.#uses.get(name) ?? [];
  }

  isAsked(use: string): boolean {
    return this.#asked.has(use);
  }

  isRead(name: string): boolean {
    return this.#reads.has(name);
  }

  isEverOffered(name: string): boolean {
    return [...this.#workflow.states.values()].some(
      ({ tools, allow }) => tools.has(name) || allow.some(({ matches }) => matches(name)),
    );
  }

  #link(name: string, use: string): void {
    if (this.isAsked(use)) this.#uses.set(name, (this.#uses.get(name) ?? new Set<string>()).add(use));
  }
}
