// What became of something that waited for a person. A run forgets that, so it is read from the run's history.
import type { StoredRun } from "../../ledger/index.js";
import { runOf } from "../../runs/index.js";
import { lineageOf, PAWL } from "../../states/index.js";
import { findEvent } from "../events.js";
import { orUndefined, type RunRegistry } from "../run-registry.js";
import type { Closure, LogEvent } from "../types.js";
import type { Item } from "./items.js";

const OPERATOR = "operator:";

/** Undefined while the history has nothing that closes it. */
export function closureOf(registry: RunRegistry, stored: StoredRun, item: Item): Promise<Closure | undefined> {
  if (item.kind === "approval") return approvalClosure(registry, stored, item.id);
  if (item.kind === "doubt") return doubtClosure(registry, stored, item.id);
  if (item.kind === "freeze") return freezeClosure(registry, stored, item.step);
  return handoffClosure(registry, stored, item);
}

async function approvalClosure({ ledger }: RunRegistry, stored: StoredRun, id: string) {
  const run = stored.id;
  const last = await findEvent(ledger, run, {
    types: ["approval_requested", "approval_decided", "approval_closed"],
    newestFirst: true,
    where: (event) => event.approval === id && (event.type !== "approval_closed" || event.status !== "used"),
  });
  if (!last || last.type === "approval_requested") return undefined;
  if (last.type === "approval_decided") return closure(last.decision, last, last.reason);
  if (last.status === "expired") return closure("expired", last);
  if (runOf(stored).approvals.some((one) => one.id === id && one.isSuperseded)) return closure("superseded", last);
  // What voids an approval is recorded just after it, at the same instant.
  const cause = await findEvent(ledger, run, { types: ["run_ended", "transition"], after: last.step });
  const isCause = cause?.time === last.time;
  return isCause && cause.type === "run_ended" ? ending(cause) : closure("withdrawn", isCause ? cause : last);
}

/** Without `write`, that of the run's latest doubt. */
export async function doubtClosure({ ledger }: RunRegistry, { id: run }: StoredRun, write?: string) {
  const resolved = await findEvent(ledger, run, {
    types: ["resolved"],
    newestFirst: true,
    where: ({ job, item }) => write === undefined || write === job || write === `${job}/${item}`,
  });
  if (!resolved) return undefined;
  const settled = closure(resolved.outcome === "success" ? "done" : "not_done", resolved);
  // A late answer is recorded under whoever made the call, who did not settle it.
  return resolved.actor.startsWith(OPERATOR) ? settled : { ...settled, by: null };
}

async function freezeClosure({ ledger }: RunRegistry, { id: run }: StoredRun, after: number) {
  const next = await findEvent(ledger, run, { types: ["resumed", "frozen", "run_ended"], after });
  if (next?.type === "run_ended") return ending(next);
  return next && closure(next.type === "resumed" ? "resumed" : "frozen_again", next);
}

async function handoffClosure(registry: RunRegistry, stored: StoredRun, { step, state }: Item & { kind: "handoff" }) {
  const workflow = await orUndefined(registry.workflow(stored.workflowDigest));
  const isWithin = (leaf: string) => {
    const known = workflow?.states.get(leaf);
    return known ? lineageOf(known).some(({ name }) => name === state) : leaf === state;
  };
  const next = await findEvent(registry.ledger, stored.id, {
    types: ["transition", "run_ended"],
    after: step,
    where: (event) => event.type === "run_ended" || event.entered.includes(state) || !event.state.some(isWithin),
  });
  if (!next) return undefined;
  if (next.type === "run_ended") return ending(next);
  return closure(next.cause === "resume" ? "resumed" : next.cause === "rollback" ? "rolled_back" : "moved_on", next);
}

/** How the run was last let go or ended, unless it has been frozen or rolled back since. */
export async function latestControl({ ledger }: RunRegistry, { id: run }: StoredRun): Promise<Closure | undefined> {
  const last = await findEvent(ledger, run, {
    types: ["resumed", "run_ended", "frozen", "rolled_back"],
    newestFirst: true,
  });
  if (last?.type === "run_ended") return ending(last);
  return last?.type === "resumed" ? closure("resumed", last) : undefined;
}

/** A cancellation's reason is left out, since an approver may read this. */
function ending(event: LogEvent<"run_ended">): Closure {
  return closure(event.status === "cancelled" ? "cancelled" : "ended", event);
}

function closure(outcome: Closure["outcome"], event: LogEvent, reason?: string): Closure {
  return { outcome, by: whoActed(event), reason: reason ?? null, time: event.time };
}

/** A token's actor holds only its id, so its name is used where it has one. */
function whoActed({ actor, caller }: LogEvent): string | null {
  if (actor === PAWL) return null;
  return (actor === `${OPERATOR}${caller?.id}` && caller?.name) || actor;
}
