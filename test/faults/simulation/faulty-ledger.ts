import { PawlError } from "../../../src/common/errors.js";
import type { Commit, Ledger } from "../../../src/ledger/index.js";
import type { Process } from "./process.js";
import { weaken } from "./safeguards.js";

const PASSED_ON = [
  "listRuns",
  "countStarts",
  "dueRuns",
  "eventsAfter",
  "saveWorkflow",
  "loadWorkflow",
  "renewLeases",
  "runsSharing",
];

/** The real ledger, as one process reaches it: with delays, outages, lost confirmations and named points. */
export function faultyLedger(process: Process): Ledger {
  const { world, name } = process;
  const { scheduler, history, random } = world;
  const real = world.ledger;
  const away = () => new PawlError("ledger_unavailable", "The ledger is away.");
  const underOwnKey = (window) => ({ ...window, per: world.quotaKey });
  const askQuotas = (method) => (workflow, window, more) =>
    reach(() => real.quotas[method](workflow, underOwnKey(window), more));

  async function reach<Result>(work: () => Promise<Result>) {
    await process.pause();
    if (world.ledgerAwayUntil > scheduler.now) throw away();
    return scheduler.hold(work());
  }

  async function commit(asked: Commit) {
    if (world.strikes("outage", name)) world.ledgerAwayUntil = scheduler.now + random.pick([50, 2000, 20_000]);
    await process.pass("before a commit");
    let change = asked;
    const head = await reach(async () => {
      change = weaken(world, asked);
      // No power is cut here, so the wish for a sync is noted and the wait for the disk is spared.
      const taken = await real.commit({ ...change, quotaChanges: change.quotaChanges?.map(underOwnKey), sync: false });
      if (taken && change.run && world.hasLargeRuns) await readBack(change);
      return taken;
    });
    if (!head) return undefined;

    if (change.run?.lease) claimHolder(change.run.lease.holder);
    history.noteCommit(change, head, scheduler.now);
    const intents = history.noteIntents(change);
    world.trace(name, () => `${history.runs.get(change.runId).name} r${head.revision}: ${summarize(change)}`);
    announce(change.runId);

    await process.pass("after a commit");
    if (world.strikes("unconfirmed", name)) throw away();
    process.intents = intents;
    for (const listener of process.watchers) listener({ runId: change.runId, own: true });
    return head;
  }

  async function readBack({ runId, run }: Commit) {
    const [listed] = await real.listRuns({ idPrefix: runId });
    history.readings.push({ committed: run.body, loaded: await real.loadRun(runId), listed });
  }

  function claimHolder(holder: string) {
    if (!world.processes.some(({ holders }) => holders.has(holder))) process.holders.add(holder);
  }

  function announce(runId: string) {
    for (const other of world.processes) {
      if (other === process || other.isOver || !other.watchers.size) continue;
      other.after(random.between(1, 100), () => {
        for (const listener of other.watchers) listener({ runId, own: false });
      });
    }
  }

  /** Every process here has the same, live process id, so a holder that is known to be dead shows as expired. */
  function seeDeaths(row) {
    const holder = row?.lease?.holder;
    const isDead = holder && world.processes.some(({ isKnownDead, holders }) => isKnownDead && holders.has(holder));
    return isDead ? { ...row, lease: { holder, expiresAt: 0 } } : row;
  }

  return {
    ...Object.fromEntries(PASSED_ON.map((method) => [method, (...args) => reach(() => real[method](...args))])),
    fingerprint: real.fingerprint,
    commit,
    quotas: { spent: askQuotas("spent"), timeOfReaching: askQuotas("timeOfReaching") },
    head: (id) => reach(() => real.head(id)).then(seeDeaths),
    loadRun: (id) => reach(() => real.loadRun(id)).then(seeDeaths),
    openWrites: (workflow) => reach(() => real.openWrites(workflow)).then((writes) => writes.map(seeDeaths)),
    watch(listener) {
      process.watchers.add(listener);
      return () => process.watchers.delete(listener);
    },
  };
}

function summarize({ events, run }: Commit) {
  const told = events.map(({ type, data }) => {
    const facts = [data.tool, data.arguments?.ref ?? data.arguments?.to, data.item, data.outcome, data.code];
    return [type, ...facts, type !== "workflow_changed" ? data.to : undefined].filter((f) => f !== undefined).join(" ");
  });
  return `${told.join(", ")}${run ? ` [${run.status}, ${run.body.uncollected.length} uncollected]` : ""}`;
}
