import { anonymous, LOCAL } from "../../common/identity.js";
import { ROOT } from "../../workflow/index.js";
import type { Draft } from "../model/draft.js";
import { currentStateWithin } from "../model/states.js";
import { chartOf } from "../transitions/chart.js";
import { enter } from "../transitions/visits.js";
import { misfits } from "./misfits.js";

/** A run of ledger format 1 holds no owner, and must not pass for the local user's. */
export function recallOwner(draft: Draft, { owner = LOCAL.id }: { owner?: string }): void {
  if (!draft.run.owner && owner !== LOCAL.id) draft.update({ owner: anonymous(owner) });
}

/** The built-in invariants of a run that comes from storage: its states exist, and its goal is the first one. */
export function checkLoaded(draft: Draft, { goal }: { goal: string }): void {
  const { workflow, run } = draft;
  if (run.ended || (run.digest !== workflow.digest && run.goal === goal)) return;
  const problems = misfits(
    workflow,
    run.active.map(({ state }) => state),
    {},
  );
  if (problems.length || !run.active.length) {
    draft.update({ active: [] });
    enter(draft, chartOf(workflow).begin().entered);
    draft.failState(ROOT, `The stored run is damaged. ${problems.join(" ")}`);
  }
  if (run.goal !== goal) {
    draft.update({ goal });
    const message = "The stored run's goal is not the one that it was started with.";
    draft.failState(currentStateWithin(draft.run, workflow.root).name, message);
  }
}
