import type { Json } from "../../../common/json.js";
import type { Input } from "../../../states/index.js";
import { isClientTool } from "../../../workflow/index.js";
import { decisionsOn } from "../../decisions.js";
import { minionFinishes } from "../../play.js";
import { ACTOR, answerFor, minionFailure, refusedCall, resolution } from "../inputs.js";
import type { Monitor } from "../monitor.js";
import { JSON_VALUE, MAP, of } from "../symbolic/domain.js";
import type { SymbolicEvaluator } from "../symbolic/evaluator.js";
import { type Branch, IMPOSSIBLE } from "../symbolic/facts.js";
import { unknownArguments } from "../symbolic/markers.js";
import { markerOf, type Term } from "../symbolic/terms.js";
import { type CallerTerms, unknownCaller } from "./callers.js";
import { slotAt } from "./minions.js";
import { type Ending, type Move, OPERATOR_FREEZE } from "./move.js";
import type { QuietMove } from "./quiet-moves.js";
import type { Situation, Space } from "./space.js";

/** The unknowns that one move brought in, for which a story needs values. */
export interface Supplied {
  /** Arguments, a result, or the goal. */
  value?: Term;
  /** The variables that start from the environment. */
  vars?: Record<string, Term>;
  lookUps?: { readonly ending: Ending; readonly value: Term }[];
  now?: Term;
  /** The rules whose quotas were taken to be used up. */
  usedUp?: string[];
  caller?: CallerTerms;
}

/** What one move is played with. */
export interface Turn {
  readonly space: Space;
  readonly branch: Branch;
  readonly evaluator: SymbolicEvaluator;
  readonly monitor: Monitor;
  readonly supplied: Supplied;
  readonly id: string;
}

/** The input that a move gives the gate. */
export function inputFor(
  turn: Turn,
  { run, lookUps }: Situation,
  move: Exclude<Move, QuietMove | { type: "begin" }>,
): Input {
  const { space, branch, monitor, supplied, id } = turn;
  const unknown = () => branch.fresh(of(JSON_VALUE), "input");
  switch (move.type) {
    case "call":
      return {
        type: "call",
        id,
        tool: move.name,
        arguments: argumentsFor(turn, move),
        actor: ACTOR,
        asOperator: move.call?.byOperator,
        native: isClientTool(space.workflow, move.use) || undefined,
        minion: move.seat && slotAt(run, move.seat)?.minion,
      };
    case "minion fails":
      return minionFailure(slotAt(run, move.seat)?.minion ?? "", move.isLasting);
    case "minion finishes":
      return minionFinishes(slotAt(run, move.seat)?.minion ?? "");
    case "refused call":
      return refusedCall(id);
    case "answer": {
      supplied.value = unknown();
      const answer = answerFor(move.ending, markerOf(supplied.value));
      if (answer.kind === "unsent") monitor.takeBack(move.job, move.index);
      return { type: "answer", job: move.job, index: move.index, answer };
    }
    case "looked up": {
      const { claim } = space;
      const facts = Object.entries((!move.job.sends && move.job.facts) || {});
      monitor.trustsLookUps =
        claim.kind !== "only_after" ||
        !facts.some(([key, { outcome }]) => outcome === "success" && key.startsWith(`${claim.tool} `));
      const found: NonNullable<Supplied["lookUps"]> = [];
      const answers = (lookUps.get(move.job.id) ?? []).map((request) => {
        const [ending, value] = [branch.choose(2) ? "error" : "success", unknown()] as const;
        found.push({ ending, value });
        return { ...request, answer: answerFor(ending, markerOf(value)) };
      });
      supplied.lookUps = found;
      return { type: "looked_up", job: move.job, answers };
    }
    case "resolve":
      supplied.value = unknown();
      return resolution(move.job, move.index, move.done, markerOf(supplied.value));
    case "decide": {
      const pending = run.approvals.findLast(({ call }) => call === move.call);
      const [next] = pending ? decisionsOn(pending, move.approve, ACTOR) : [];
      if (!next) throw IMPOSSIBLE;
      return next;
    }
    case "caller changes": {
      const { identity, terms } = unknownCaller(branch, run);
      supplied.caller = terms;
      return { type: "identify", identity, actor: ACTOR };
    }
    case "tick":
      return { type: "tick" };
    case "crash":
      return { type: "orphaned" };
    case "freeze":
      return { type: "freeze", reason: OPERATOR_FREEZE, actor: ACTOR };
    case "resume":
      return { type: "resume", actor: ACTOR };
  }
}

function argumentsFor({ branch, evaluator, supplied }: Turn, { call, fits }: Move & { type: "call" }): Json {
  if (!fits) return null;
  if (call && call.use === undefined && !call.input) {
    evaluator.given = {};
  } else {
    supplied.value = branch.fresh(of(MAP), "input");
    evaluator.given = unknownArguments(supplied.value);
  }
  return evaluator.given;
}
