import { LIMITS } from "../../../common/limits.js";
import { liveMinions } from "../../../states/index.js";
import { minionFinishes } from "../../play.js";
import { slotAt } from "../explore/minions.js";
import type { Move, Seat } from "../explore/move.js";
import { minionFailure } from "../inputs.js";
import type { ConcreteRun } from "./concrete-run.js";
import { show } from "./story.js";

/** A few explored items stand for a whole list. Once those are done, the rest must end too. */
export function endSpareMinions(concrete: ConcreteRun, atWork: readonly string[]): void {
  const spare = () => liveMinions(concrete.workflow, concrete.run).find(({ state }) => !atWork.includes(state));
  const first = spare();
  if (!first || concrete.isBroken) return;
  concrete.story.push(`The other minions of ${first.state} fail.`);
  for (let left = LIMITS.itemsPerEach, minion = spare(); minion && left > 0; left--, minion = spare())
    concrete.give(minionFailure(minion.id, false));
}

export function endMinion(concrete: ConcreteRun, move: Move & { type: `minion ${string}` }): void {
  const { minion = "", deadline = 0 } = slotAt(concrete.run, move.seat) ?? {};
  const name = nameOf(concrete, move.seat);
  if (move.type === "minion fails") concrete.give(minionFailure(minion, move.isLasting), `${name} fails.`);
  else if (move.type === "minion finishes") concrete.give(minionFinishes(minion), `${name} says that it is done.`);
  else concrete.passTime(deadline, `${name} runs out of time.`);
}

export function nameOf(concrete: ConcreteRun, seat: Seat): string {
  const item = slotAt(concrete.run, seat)?.item;
  return `The minion of ${seat.state}${item === undefined ? "" : ` for ${show(item)}`}`;
}
