import { setImmediate as yieldToOthers } from "node:timers/promises";
import { PawlError } from "../common/errors.js";
import { PATCHES } from "./bodies.js";
import { hashEvent, isSigned, matchesHead } from "./chain.js";
import type { Key } from "./key.js";
import type { Keyring } from "./keyring.js";
import type { Finding, Verification } from "./ledger.js";
import { type EventRow, type HeadRow, NO_RUN, type RunRow } from "./rows.js";
import { query, queryOne, type Store, type Work } from "./store.js";
import { hasVersions, readVersioned } from "./versions.js";

const EVENTS_PER_PAGE = 200;
const MAX_FINDINGS_PER_RUN = 100;

/** What there is of a chain at one moment. The columns of a missing head or run are null. */
type Ends = HeadRow & RunRow & { last_step: number | null };

export async function verify(store: Store, keyring: Keyring, only: string | undefined): Promise<Verification> {
  let key: Key;
  try {
    key = keyring.require();
  } catch (error) {
    if (!(error instanceof PawlError)) throw error;
    return { verdict: "unknown", runs: 0, events: 0, findings: [], reason: error.message, hint: error.hint };
  }
  const findings: Finding[] = [];
  let runs = 0;
  let events = 0;
  for await (const runId of only === undefined ? chainIds(store) : [only]) {
    const chain = await verifyChain(store, key, runId);
    if (!chain && only)
      throw new PawlError("unknown_run", `There is no run ${only}.`, { hint: "`pawl runs` lists them." });
    if (!chain) continue;
    if (runId !== NO_RUN) runs++;
    events += chain.events;
    findings.push(...chain.findings);
  }
  return { verdict: findings.length === 0 ? "intact" : "broken", runs, events, findings };
}

/** Looks in all three tables, so that a run is found even when its rows in two of them were deleted. */
async function* chainIds(store: Store): AsyncGenerator<string> {
  const sql = `SELECT min(id) AS id FROM (
    SELECT min(id) AS id FROM runs WHERE id > ?
    UNION ALL SELECT min(run_id) FROM heads WHERE run_id > ?
    UNION ALL SELECT min(run_id) FROM events WHERE run_id > ?) AS firsts`;
  for (let id: string | undefined = NO_RUN; id !== undefined; ) {
    yield id;
    const after: string = id;
    id = (await store.read(() => queryOne<{ id: string | null }>(sql, after, after, after)))?.id ?? undefined;
  }
}

/** One statement, so that a commit cannot come between the head and the rest. */
function* readEnds(runId: string): Work<Ends | undefined> {
  const ends = yield* queryOne<Ends>(
    `SELECT runs.*, heads.*, ${PATCHES}, (SELECT max(step) FROM events WHERE run_id = ?) AS last_step
     FROM ledger LEFT JOIN heads ON heads.run_id = ? LEFT JOIN runs ON runs.id = ?`,
    ...[runId, runId, runId],
  );
  return ends && (ends.run_id ?? ends.id ?? ends.last_step) !== null ? ends : undefined;
}

async function verifyChain(store: Store, key: Key, runId: string) {
  const ends = await store.read(() => readEnds(runId));
  if (!ends) return undefined;
  const findings: Finding[] = [];
  const report = (kind: Finding["kind"], step: number, message: string) => {
    if (findings.length < MAX_FINDINGS_PER_RUN)
      findings.push({ runId: runId === NO_RUN ? null : runId, kind, step, message });
  };

  let last = { step: 0, hash: "" };
  let events = 0;
  for await (const event of eventsUpTo(store, runId, ends.last_step ?? 0)) {
    if (event.step > last.step + 1) report("gap", last.step + 1, missing(last.step + 1, event.step - 1));
    else if (!(await isIntact(store, key, last.hash, event)))
      report("edited", event.step, `Step ${event.step} was changed.`);
    last = event;
    events++;
  }

  if (ends.run_id === null || !isSigned(key, ends)) {
    report("head_edited", last.step, `The head was changed or deleted, so steps after ${last.step} may be missing.`);
  } else {
    if (last.step < ends.step) report("truncated", last.step + 1, missing(last.step + 1, ends.step));
    else if (last.step > ends.step) report("head_edited", last.step, `The head was put back to step ${ends.step}.`);
    else if (last.hash !== ends.hash && findings.length === 0)
      report("edited", last.step, `Step ${last.step} was replaced.`);
    if (runId !== NO_RUN && (ends.id === null || !matchesHead(ends, ends))) {
      report("run_edited", last.step, "The run's own record was changed or deleted.");
    }
  }
  const prunedMeanwhile = findings.length > 0 && !(await store.read(() => readEnds(runId)));
  return prunedMeanwhile ? undefined : { events, findings };
}

async function isIntact(store: Store, key: Key, previousHash: string, event: EventRow): Promise<boolean> {
  if (!hasVersions(event)) return hashEvent(key, previousHash, event) === event.hash;
  const masked = await store.read(() => readVersioned(event));
  if (!masked || hashEvent(key, previousHash, { ...event, data: JSON.stringify(masked) }) !== event.hash) return false;
  return event.sealed === null || (await store.read(() => readVersioned(event, key))) !== undefined;
}

async function* eventsUpTo(store: Store, runId: string, lastStep: number): AsyncGenerator<EventRow> {
  const sql = `SELECT * FROM events WHERE run_id = ? AND step > ? AND step <= ? ORDER BY step LIMIT ${EVENTS_PER_PAGE}`;
  for (let after = Number.MIN_SAFE_INTEGER; after < lastStep; await yieldToOthers()) {
    const page = await store.read(() => query<EventRow>(sql, runId, after, lastStep));
    yield* page;
    after = page.at(-1)?.step ?? lastStep;
  }
}

function missing(first: number, last: number): string {
  return first === last ? `Step ${first} is missing.` : `Steps ${first} to ${last} are missing.`;
}
