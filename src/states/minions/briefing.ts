import type { Json, JsonObject } from "../../common/json.js";
import type { Edge, State } from "../../workflow/index.js";
import { refusedStepNotes } from "../calls/refused-steps.js";
import type { Moment } from "../draft.js";
import { namedVars } from "../moves/visits.js";
import { textsOf } from "../offer/instructions.js";
import { describe, type OfferedTool, toolsOnOffer } from "../offer/offer.js";
import { lineageOf } from "../status.js";
import { livePostOf, type MinionCall, namesOf, type Post, rulesOf } from "./slots.js";

/** All that a minion may know. It names no state, so not the next one either. */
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
export function briefMinion(moment: Moment, minion: string): MinionBriefing | undefined {
  const { run, gate } = moment;
  const post = livePostOf(gate.workflow, run, minion);
  const rules = post && rulesOf(run, post.state);
  if (!post || !rules) return undefined;

  const { state, slot } = post;
  const names = namesOf(slot);
  const tools = toolsOnOffer(moment, post);
  const [only, another] = tools;
  const hasOwnTask = state.input !== undefined || rules.each !== undefined;
  return {
    model: rules.model,
    instructions: statesSeenFrom(state)
      .reverse()
      .flatMap((seen) => textsOf(moment, seen, names)),
    variables: state.input ? namedVars(state.input.json, run.vars) : {},
    item: slot.item,
    goal: run.model === undefined || hasOwnTask ? undefined : run.goal,
    notes: state.minion ? [] : refusedStepNotes(run),
    tools: tools.map((tool) => describe(moment, tool, names)),
    onlySubmits: only?.call.kind === "submit" && !another,
    endsInProse: endsInProse(state),
    tokensLeft: rules.maxTokens === undefined ? undefined : rules.maxTokens - (slot.tokens ?? 0),
    written: slot.writes?.filter((write) => write.minion !== minion) ?? [],
    unfinished: slot.asked,
  };
}

/** The states whose instructions and tools a minion of this state has, from the inside out. */
export function statesSeenFrom(state: State): State[] {
  return state.minion ? [state] : lineageOf(state);
}

/** A stand-in is of no use where it could only read, since no read moves the run. */
export function standInHasWork(moment: Moment, post: Post): boolean {
  return toolsOnOffer(moment, post).some(({ isPlainRead }) => !isPlainRead);
}

/** With nothing to submit, only the minion's own word can say that it is time for a plain `next`. */
export function endsInProse({ minion, submit, next }: State): boolean {
  return minion !== undefined && !submit && next.some(isUnconditional);
}

export function isUnconditional({ when, keywords }: Edge): boolean {
  return !when && !keywords;
}
