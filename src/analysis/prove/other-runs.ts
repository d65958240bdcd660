import Big from "big.js";
import type { Gate } from "../../states/index.js";

type Spending = Gate["spending"];

/** More than any `max`, which is a finite number. */
const EVERYTHING = new Big(Number.MAX_VALUE).times(2);

/** Spending in which other runs have used up the quotas that `isUsedUp` picks. For the rest, `own` answers. */
export function withOtherRuns(own: Spending, isUsedUp: (rule: string) => boolean): Spending {
  return {
    spent: (window, except) => (isUsedUp(window.rule) ? EVERYTHING : own.spent(window, except)),
    timeOfReaching: () => undefined,
  };
}
