import { PawlError } from "../../../common/errors.js";
import { type Advance, advance, begin, createGate, type Gate, mergeMarks } from "../../../states/index.js";
import { type Call, variablesFromEnvironment } from "../../../workflow/index.js";
import { CONVERSATION, conversationMarksOf } from "../../play.js";
import { MemorySpending } from "../../spending.js";
import { ACTOR } from "../inputs.js";
import { type Breach, type Memory, Monitor, NO_MEMORY } from "../monitor.js";
import { withOtherRuns } from "../other-runs.js";
import { finite, JSON_VALUE, of, STRING } from "../symbolic/domain.js";
import { SymbolicEvaluator } from "../symbolic/evaluator.js";
import { type Branch, IMPOSSIBLE } from "../symbolic/facts.js";
import { markerOf } from "../symbolic/terms.js";
import { supposedApprovals } from "./approvals.js";
import { unknownCaller } from "./callers.js";
import type { Circumstances } from "./circumstances.js";
import { keptCounts, withCounts } from "./counters.js";
import { withSlot } from "./minions.js";
import { type Move, NOW } from "./move.js";
import { afterQuietMove, isQuiet } from "./quiet-moves.js";
import { kindsOfVariable, type Situation, type Space } from "./space.js";
import { inputFor, type Supplied, type Turn } from "./symbolic-inputs.js";

/** One move on one branch, as the real gate took it. */
export interface Played {
  readonly outcome: Advance;
  readonly memory: Memory;
  readonly breach: Breach | undefined;
  readonly supplied: Supplied;
  /** The steps whose list was asked for. */
  readonly batches: readonly Call[];
  /** Whether a refusal here may do what a refused call of its own, just after, could not. */
  readonly refusalCounts: boolean;
}

/** Gives the real gate one move, with unknowns for its values. Without `from`, the move begins a run. */
export function play(
  space: Space,
  from: Situation | undefined,
  move: Move,
  circumstances: Circumstances,
  branch: Branch,
): Played {
  const { workflow, claim, catalogs, batches, stepUses } = space;
  const evaluator = new SymbolicEvaluator(branch, batches, space.unread);
  const monitor = new Monitor(claim, from?.memory ?? NO_MEMORY, from?.run);
  const turn: Turn = { space, branch, evaluator, monitor, supplied: {}, id: `call-${branch.depth}` };
  const gate = createGate(workflow, {
    catalog: catalogs.under(circumstances.tools),
    evaluator,
    canSend: !circumstances.withoutTools,
    // For a caller this is one more refusal; a step fails of it.
    inDoubtElsewhere: (key) =>
      stepUses.has(key.slice(0, key.indexOf(" {"))) && branch.assumes("the same write being in doubt in another run"),
    mask: () => markerOf(branch.fresh(finite(JSON_VALUE), "run")),
    cockpitUrl: () => markerOf(branch.fresh(of(STRING), "run")),
    // Other runs may spend, and be refunded, at any time.
    spending: withOtherRuns(new MemorySpending(), (rule) => {
      if (branch.choose(2) === 0) return false;
      turn.supplied.usedUp = [...(turn.supplied.usedUp ?? []), rule];
      return true;
    }),
    conversationMarks: () => mergeMarks(from && conversationMarksOf(from.run), circumstances.marks),
    onEffect: monitor.onEffect,
  });

  const outcome = from && move.type !== "begin" ? proceed(turn, gate, from, move, circumstances) : start(turn, gate);
  const memory = monitor.finish(outcome);
  turn.supplied.now = evaluator.now;
  return {
    outcome,
    memory,
    breach: monitor.breach,
    supplied: turn.supplied,
    batches: space.batchSteps.filter(({ each }) => each && evaluator.asked.has(each.in)),
    refusalCounts: move.type !== "call" || !move.fits,
  };
}

function start({ space: { workflow, readsCaller }, branch, supplied }: Turn, gate: Gate): Advance {
  const fromEnvironment = variablesFromEnvironment(workflow).map((name) => {
    return [name, branch.fresh(finite(kindsOfVariable(workflow, name)), "run")] as const;
  });
  supplied.vars = Object.fromEntries(fromEnvironment);
  supplied.value = branch.fresh(of(STRING), "run");
  const vars = Object.fromEntries(fromEnvironment.map(([name, term]) => [name, markerOf(term)]));
  const { identity, terms } = readsCaller ? unknownCaller(branch) : {};
  supplied.caller = terms;
  return begin(gate, {
    id: "run",
    conversation: CONVERSATION,
    now: NOW,
    actor: ACTOR,
    identity,
    goal: markerOf(supplied.value),
    vars,
  });
}

function proceed(
  turn: Turn,
  gate: Gate,
  from: Situation,
  move: Exclude<Move, { type: "begin" }>,
  { counters, isCrowded }: Circumstances,
): Advance {
  const counted = Object.keys(counters).length
    ? withCounts(from.run, { ...keptCounts(turn.space, from.run), ...counters })
    : from.run;
  if (isQuiet(move)) return { run: afterQuietMove(counted, move, turn.id), events: [], effects: [] };

  const input = inputFor(turn, from, move);
  const approvals = [...supposedApprovals(turn.space, counted, move, isCrowded), ...counted.approvals];
  const run = move.type === "minion finishes" ? withSlot(counted, move.seat, { hasActed: true }) : counted;
  try {
    return advance({ gate, run: { ...run, approvals }, now: NOW }, input);
  } catch (error) {
    // What was due has made the approval stale. The gate keeps nothing of such an input.
    throw error instanceof PawlError && move.type === "decide" ? IMPOSSIBLE : error;
  }
}
