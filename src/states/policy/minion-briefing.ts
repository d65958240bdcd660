import type { Json, JsonObject } from "../../common/json.js";
import { type Edge, type State, splitUse } from "../../workflow/index.js";
import type { Snapshot } from "../model/gate.js";
import { seenBy } from "../model/marks.js";
import type { MinionCall } from "../model/run.js";
import { namedVars } from "../model/scope.js";
import { itemNames, liveSlotOf, minionOf, type SlotRef } from "../model/slots.js";
import { refusedStepNotes, serverInstructions, textsOf } from "./briefing.js";
import { describeTool, type OfferedTool, statesSeenFrom, toolsOnOffer } from "./offer.js";

/** All that a minion may know. It includes no state's name. */
export interface MinionBriefing {
  /** A name under `models`. */
  readonly model: string;
  readonly instructions: string[];
  /** The variables that the state's `input` names. */
  readonly variables: JsonObject;
  readonly item?: Json;
  /** Only in a run without a client, and where the state names no other task. */
  readonly goal?: string;
  /** For a stand-in, the steps that a person did not let through. */
  readonly notes: string[];
  readonly tools: OfferedTool[];
  readonly onlySubmits: boolean;
  /** Whether an answer without a tool call ends its work, once it has done any. */
  readonly endsInProse: boolean;
  readonly tokensLeft?: number;
  /** The writes of earlier minions in its slot. */
  readonly written: (MinionCall & { readonly result: string })[];
  /** The call that an earlier minion left waiting for a person, who has answered since. It is to be made first. */
  readonly unfinished?: MinionCall;
}

/** Undefined once the minion has ended. Throws when its instructions can't be evaluated. */
export function briefMinion(whole: Snapshot, minion: string): MinionBriefing | undefined {
  const snapshot = seenBy(whole, minion);
  const { run, gate } = snapshot;
  const place = liveSlotOf(gate.workflow, run, minion);
  const rules = place && minionOf(run, place.state);
  if (!place || !rules) return undefined;

  const { state, slot } = place;
  const names = itemNames(slot.item);
  const tools = toolsOnOffer(snapshot, place);
  const servers = new Set(tools.flatMap(({ call: { use } }) => (use ? splitUse(use).server : [])));
  const [only, another] = tools;
  const hasOwnTask = state.input !== undefined || rules.each !== undefined;
  return {
    model: rules.model,
    instructions: statesSeenFrom(state)
      .reverse()
      .flatMap((seen) => textsOf(snapshot, seen, names))
      .concat(serverInstructions(gate, servers)),
    variables: state.input ? namedVars(state.input.json, run.vars) : {},
    item: slot.item,
    goal: run.model === undefined || hasOwnTask ? undefined : run.goal,
    notes: state.minion ? [] : refusedStepNotes(run),
    tools: tools.map((tool) => describeTool(snapshot, tool, names)),
    onlySubmits: only?.call.kind === "submit" && !another,
    endsInProse: endsInProse(state),
    tokensLeft: rules.maxTokens === undefined ? undefined : rules.maxTokens - (slot.tokens ?? 0),
    written: slot.writes?.filter((write) => write.minion !== minion) ?? [],
    unfinished: slot.asked,
  };
}

/** A stand-in is of no use where it could only read, since no read moves the run. */
export function standInHasWork(snapshot: Snapshot, place: SlotRef): boolean {
  return toolsOnOffer(snapshot, place).some(({ isPlainRead }) => !isPlainRead);
}

/** Whether a minion ends by answering without a call. That is so when it has nothing to submit, and a plain `next`. */
export function endsInProse({ minion, submit, next }: State): boolean {
  return minion !== undefined && !submit && next.some(isUnconditional);
}

export function isUnconditional({ when, keywords }: Edge): boolean {
  return !when && !keywords;
}
