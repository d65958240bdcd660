import type { Branch, Fact } from "../symbolic/facts.js";
import { assumptionOf, type Circumstances } from "./circumstances.js";
import { identify } from "./identity.js";
import { statesAtWork } from "./minions.js";
import type { Move } from "./move.js";
import type { Played } from "./play.js";
import { situationAfter } from "./situations.js";
import type { Situation, Space } from "./space.js";
import type { Supplied } from "./symbolic-inputs.js";
import type { Definition, Variables } from "./variables.js";

/** One move of a run, with all that concrete values must meet to make it again. */
export interface Step {
  readonly previous: Step | undefined;
  readonly depth: number;
  readonly move: Move;
  readonly circumstances: Circumstances;
  readonly supplied: Supplied;
  readonly chosen: readonly Fact[];
  readonly definitions: readonly Definition[];
  /** Whether a person's approval released a call. */
  readonly usedApproval: boolean;
  /** The states whose minions are not all done afterwards. */
  readonly atWork: readonly string[];
  /** What the step takes for granted that a confirmation can't bring about, in words for an unknown verdict. */
  readonly assumption: string | undefined;
}

/** A situation to go on from; or, without one, a breach. */
export interface Node {
  readonly step: Step;
  readonly situation?: Situation;
  readonly key?: string;
  readonly cost: number;
}

interface Way {
  readonly from: Node | undefined;
  readonly move: Move;
  readonly circumstances: Circumstances;
  readonly branch: Branch;
  /** Of the run so far. */
  readonly cost: number;
}

export function nodeAfter(space: Space, variables: Variables, way: Way, played: Played): Node {
  const { from, move, circumstances, branch } = way;
  const { run, events } = played.outcome;
  const after = played.breach
    ? undefined
    : situationAfter(space, variables, { from: from?.situation, move, branch }, played);
  const step: Step = {
    previous: from?.step,
    depth: branch.depth,
    move,
    circumstances,
    supplied: played.supplied,
    chosen: branch.chosen,
    definitions: after?.definitions ?? [],
    usedApproval: events.some(({ type, data }) => type === "approval_closed" && data.status === "used"),
    atWork: statesAtWork(run),
    assumption: branch.assumption ?? assumptionOf(space, circumstances) ?? assumptionIn(move),
  };
  const cost = way.cost + costOf(step);
  if (!after) return { step, cost };
  const { key, known } = identify(space, after.situation);
  return { step, cost, situation: { ...after.situation, known }, key };
}

function assumptionIn(move: Move): string | undefined {
  if (move.type === "minion marked") return `a minion that has marked itself ${move.mark}`;
  if (move.type === "other write") return "a slow write of a tool that no claim names";
  return move.type === "minion finishes" && !move.hasActed ? "a minion that only uses what allow gives it" : undefined;
}

const ASSUMPTION_COST = 200;
/** More than a call and its answer, so that a story in which the run marks itself comes first. */
const MARK_ELSEWHERE_COST = 9;
const MOVE_COSTS: Partial<Record<Move["type"], number>> = { crash: 8, freeze: 8, "refused call": 6, "minion fails": 5 };

/** Shorter stories come first, and among equals those with fewer mishaps. */
function costOf({ move, circumstances, supplied, assumption }: Step): number {
  const { tools, counters, withoutTools, marks = [] } = circumstances;
  const endings = move.type === "answer" ? [move] : (supplied.lookUps ?? []);
  const mishaps =
    endings.filter(({ ending }) => ending !== "success").length + Object.keys({ ...tools, ...counters }).length * 2;
  const isRare = withoutTools || Object.values(tools).includes("gone");
  return (
    (MOVE_COSTS[move.type] ?? 4) +
    mishaps +
    marks.length * MARK_ELSEWHERE_COST +
    (isRare ? 8 : 0) +
    (assumption ? ASSUMPTION_COST : 0)
  );
}
