import { NO_RULES } from "../../states/index.js";
import { type Call, picks, relayedUses, type State, type Workflow } from "../../workflow/index.js";
import { copyStates } from "./explore/simplified.js";

/**
 * The workflow with a tool in place of each request for a resource or a prompt that a claim picks. The gate judges both
 * alike once they are on offer. The tool takes any arguments, so a proof does not rest on the patterns of `resources`.
 */
export function withRelayedAsTools(workflow: Workflow): Workflow {
  const isClaimed = (use: string) => workflow.claims.some(({ selector }) => picks(selector, use, false));
  const toolsFor = (state: State) =>
    relayedUses(state)
      .filter((use) => isClaimed(use) && !state.minion)
      .map(
        (use): Call => ({ ...NO_RULES, id: `${state.name}.${use}`, name: use, state: state.name, use, effect: "read" }),
      );
  const added = [...workflow.states.values()].flatMap(toolsFor);
  if (!added.length) return workflow;
  const toolsOf = (state: State) =>
    new Map([...state.tools, ...toolsFor(state).map((call) => [call.name, call] as const)]);
  return {
    ...workflow,
    ...copyStates(workflow, (state) => ({ tools: toolsOf(state) })),
    calls: new Map([...workflow.calls, ...added.map((call) => [call.id, call] as const)]),
  };
}
