import { groupBy } from "../../common/collections.js";
import { isJsonObject, type Json } from "../../common/json.js";
import { type Call, omit, passesThrough, splitUse, type Workflow } from "../../workflow/index.js";
import type { Episode, RecordedCall, Route } from "./episode.js";

/** Takes each recorded call to the tool that now leads to the same upstream tool, whatever its name. */
export class Follower {
  readonly #workflow: Workflow;
  readonly #byUse: ReadonlyMap<string | undefined, readonly Call[]>;

  constructor(workflow: Workflow) {
    this.#workflow = workflow;
    const tools = [...workflow.calls.values()].filter(({ kind }) => kind === "tool");
    this.#byUse = groupBy(tools, ({ use }) => use);
  }

  follow(episode: Episode): Episode {
    const entries = episode.entries.map((entry) => (entry.type === "call" ? this.#followed(entry) : entry));
    return { ...episode, entries };
  }

  #followed(call: RecordedCall): RecordedCall {
    if (call.use === undefined || call.relayed || call.native) return call;
    const routes = this.#routesOf(call, call.use);
    const first = routes.find(({ tool }) => tool === call.tool) ?? routes[0];
    return { ...call, ...first, isFollowed: true, otherRoutes: routes.filter((route) => route !== first) };
  }

  #routesOf(call: RecordedCall, use: string): Route[] {
    const declared = (this.#byUse.get(use) ?? [])
      .filter(({ byOperator = false }) => byOperator === (call.asOperator ?? false))
      .map((tool) => ({ tool: tool.name, arguments: argumentsFor(tool, call) }));
    if (!this.#isPassedThrough(use)) return declared;
    return [...declared, { tool: splitUse(use).tool, arguments: call.sent ?? call.arguments }];
  }

  #isPassedThrough(use: string): boolean {
    return [...this.#workflow.states.values()].some((state) => passesThrough(this.#workflow, state, use));
  }
}

/** What a model would give this tool. It is not shown the arguments that the tool binds, and is shown all others. */
function argumentsFor({ with: bound, input }: Call, call: RecordedCall): Json {
  const args = input ? call.arguments : (call.sent ?? call.arguments);
  // The attempt to give a bound argument may be the very thing that was refused.
  if (!isJsonObject(args) || call.refusal?.code === "invalid_arguments") return args;
  return omit(args, Object.keys(bound));
}
