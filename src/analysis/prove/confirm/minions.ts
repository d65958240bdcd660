import { LIMITS } from "../../../common/limits.js";
import { liveMinions } from "../../../states/index.js";
import { slotAt } from "../explore/minions.js";
import type { Move, Seat } from "../explore/move.js";
import { minionFailure, minionsLastWord } from "../inputs.js";
import type { Stage } from "./stage.js";
import { show } from "./story.js";

/** A few explored items stand for a whole list. Once those are done, the rest must end too. */
export function endSpareMinions(stage: Stage, atWork: readonly string[]): void {
  const spare = () => liveMinions(stage.workflow, stage.run).find(({ state }) => !atWork.includes(state));
  const first = spare();
  if (!first || stage.isBroken) return;
  stage.story.push(`The other minions of ${first.state} fail.`);
  for (let left = LIMITS.itemsPerEach, minion = spare(); minion && left > 0; left--, minion = spare())
    stage.give(minionFailure(minion.id, false));
}

export function endMinion(stage: Stage, move: Move & { type: `minion ${string}` }): void {
  const { minion = "", deadline = 0 } = slotAt(stage.run, move.seat) ?? {};
  const name = nameOf(stage, move.seat);
  if (move.type === "minion fails") stage.give(minionFailure(minion, move.isLasting), `${name} fails.`);
  else if (move.type === "minion finishes") stage.give(minionsLastWord(minion), `${name} says that it is done.`);
  else stage.passTime(deadline, `${name} runs out of time.`);
}

export function nameOf(stage: Stage, seat: Seat): string {
  const item = slotAt(stage.run, seat)?.item;
  return `The minion of ${seat.state}${item === undefined ? "" : ` for ${show(item)}`}`;
}
