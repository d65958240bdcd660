import { PawlError } from "../../common/errors.js";
import { type Identity, LOCAL } from "../../common/identity.js";
import type { JsonObject } from "../../common/json.js";
import { ROOT } from "../../workflow/index.js";
import { Draft } from "../model/draft.js";
import type { Advance, Gate } from "../model/gate.js";
import type { Run } from "../model/run.js";
import { leavesOf } from "../model/states.js";
import { checkVariables, typeMisfits } from "../policy/variables.js";
import { chartOf } from "../transitions/chart.js";
import { checkEntries, enter } from "../transitions/visits.js";
import { followConversations } from "./conversations.js";
import { settle } from "./settle.js";

export interface Beginning {
  readonly id: string;
  readonly now: number;
  readonly actor: string;
  /** Default: the local user. */
  readonly identity?: Identity;
  readonly goal?: string;
  /** Other starting values than the file's. */
  readonly vars?: JsonObject;
  /** The conversation that starts it, whose marks hold in it. */
  readonly conversation?: string;
  readonly hasHooks?: boolean;
  /** For a run without a client: the model that stands in for one. */
  readonly model?: string;
}

/** Makes a new run, and takes it as far as it goes by itself. */
export function begin(
  gate: Gate,
  { id, now, actor, identity, goal = "", vars: chosen = {}, conversation, hasHooks, model }: Beginning,
): Advance {
  const { workflow } = gate;
  const problems = typeMisfits(workflow, chosen, gate.evaluator);
  if (problems.length) {
    const hint = `Its variables are: ${Object.keys(workflow.vars).join(", ") || "none"}.`;
    throw new PawlError("invalid_input", problems.join(" "), { hint });
  }

  const { name, digest } = workflow;
  const vars = { ...workflow.vars, ...chosen };
  const owner = identity === LOCAL ? undefined : identity;
  const draft = new Draft(gate, { ...BLANK, id, digest, goal, owner, model, vars, usedAt: now, hasHooks }, now);
  const { entered } = chartOf(workflow).begin();
  enter(draft, entered);
  const state = leavesOf(workflow, draft.run);
  draft.record("run_started", { workflow: name, digest, goal, vars, state, model, owner }, actor);
  followConversations(draft, conversation);

  const violation = checkVariables(draft, {});
  if (violation) draft.failState(ROOT, violation.message, violation.code);
  checkEntries(draft, entered);
  settle(draft);
  return draft;
}

/** Whether a caller who has started this many runs in the past hour may start another. */
export function mayStart({ workflow }: Gate, startsInPastHour: number): boolean {
  return startsInPastHour < (workflow.limits.startsPerHour ?? Infinity);
}

/** V8 copies an object many times faster when the copy adds no key, so the usual ones are here from the start. */
const BLANK: Run = {
  format: 1,
  id: "",
  digest: "",
  goal: "",
  owner: undefined,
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
