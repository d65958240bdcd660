import type { Commit } from "../../../src/ledger/index.js";
import type { Safeguard, World } from "./world.js";

const NO_REDACTION = { maskTogether: (values) => values.map((value) => ({ value, secrets: [] })) };

/** How each safeguard is taken out of a commit on its way to the ledger. */
const REMOVALS: Record<Exclude<Safeguard, "doubt" | "bridge_errors">, (change: Commit, world: World) => Commit> = {
  revision: (change, { history }) => ({ ...change, expectedRevision: history.runs.get(change.runId)?.revision ?? 0 }),
  intent: (change) => ({ ...change, events: change.events.filter(({ type }) => type !== "intent") }),
  sync: (change) => ({ ...change, sync: false }),
  open_writes: (change) => (change.run ? { ...change, run: { ...change.run, openWrites: [] } } : change),
  hand_over(change) {
    // In place, so that the process forgets them too.
    change.run?.body.uncollected.splice(0);
    return change;
  },
  shared_writes: (change) => (change.run ? { ...change, run: { ...change.run, sharedWrites: [] } } : change),
  owner: (change) => (change.create ? { ...change, create: { ...change.create, owner: "local" } } : change),
  minion_writes(change) {
    for (const { slots = [] } of change.run?.body.active ?? []) for (const slot of slots) slot.writes?.splice(0);
    return change;
  },
  quota_conflict: (change) => ({ ...change, quotaChanges: change.quotaChanges?.map((one) => ({ ...one, max: 1e9 })) }),
  refund: (change) => ({ ...change, quotaChanges: change.quotaChanges?.filter(({ type }) => type !== "refund") }),
  patch: (change) => ({ ...change, previousBody: change.run?.body }),
  redaction: (change) => ({ ...change, redactor: NO_REDACTION }),
};

export function weaken(world: World, change: Commit): Commit {
  return REMOVALS[world.options.without]?.(change, world) ?? change;
}
