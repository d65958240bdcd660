import { PawlError } from "../common/errors.js";
import type { JsonObject } from "../common/json.js";
import { ROOT } from "../workflow/index.js";
import { type Advance, Draft } from "./draft.js";
import type { Gate } from "./gate.js";
import { chartOf } from "./moves/chart.js";
import { checkEntries, enter, failState } from "./moves/visits.js";
import type { Run } from "./run.js";
import { settle } from "./settle.js";
import { leavesOf } from "./status.js";
import { breachBy, typeMisfits } from "./variables.js";

export interface Beginning {
  readonly id: string;
  readonly now: number;
  readonly actor: string;
  readonly goal?: string;
  /** Other starting values than the file's. */
  readonly vars?: JsonObject;
  readonly hasHooks?: boolean;
  /** For a run without a client: the model that stands in for one. */
  readonly model?: string;
}

/** Makes a new run, and takes it as far as it goes by itself. */
export function begin(
  gate: Gate,
  { id, now, actor, goal = "", vars: chosen = {}, hasHooks, model }: Beginning,
): Advance {
  const { workflow } = gate;
  const problems = typeMisfits(workflow, chosen, gate.evaluator);
  if (problems.length) {
    const hint = `Its variables are: ${Object.keys(workflow.vars).join(", ") || "none"}.`;
    throw new PawlError("invalid_input", problems.join(" "), { hint });
  }

  const { name, digest } = workflow;
  const vars = { ...workflow.vars, ...chosen };
  const draft = new Draft(gate, { ...BLANK, id, digest, goal, model, vars, usedAt: now, hasHooks }, now);
  const { entered } = chartOf(workflow).begin();
  enter(draft, entered);
  const state = leavesOf(workflow, draft.run);
  draft.record("run_started", { workflow: name, digest, goal, vars, state, model }, actor);

  const breach = breachBy(draft, {});
  if (breach) failState(draft, ROOT, breach);
  checkEntries(draft, entered);
  settle(draft);
  return draft;
}

/** Whether a caller who has started this many runs in the past hour may start another. */
export function mayStart({ workflow }: Gate, startsInPastHour: number): boolean {
  return startsInPastHour < (workflow.limits.startsPerHour ?? Infinity);
}

/** It has every key, so that the copies made of a run keep one shape, which V8 makes much faster. */
const BLANK: Run = {
  format: 1,
  id: "",
  digest: "",
  goal: "",
  model: undefined,
  vars: {},
  usedAt: 0,
  hasHooks: undefined,
  lastWrite: undefined,
  frozen: undefined,
  ended: undefined,
  active: [],
  error: null,
  visits: {},
  sent: {},
  transitions: 0,
  refusalsInARow: 0,
  routed: [],
  serial: 0,
  jobs: [],
  approvals: [],
  uncollected: [],
  outbox: [],
};
