import { commit, recordWithoutRun, toAppend } from "./commit.js";
import { changesMarks, readMarks } from "./conversations.js";
import { eventsAfter, feedAfter, lastPosition } from "./event-queries.js";
import { RecentHeads } from "./heads.js";
import { Keyring, readKeyCheck } from "./keyring.js";
import type { Commit, Ledger } from "./ledger.js";
import { type Environment, isPostgresUrl, resolveLocation } from "./location.js";
import { createLoginStore } from "./logins.js";
import { prune } from "./prune.js";
import { QuotaConflict } from "./quotas/changes.js";
import { createQuotaStore } from "./quotas/store.js";
import { type HeadRow, NO_RUN, toHead } from "./rows.js";
import { changedRuns, countRuns } from "./run-changes.js";
import {
  activeRuns,
  countRunsByStatus,
  countStarts,
  dueRuns,
  listRuns,
  loadRun,
  openWrites,
  readHead,
  runsSharing,
  workflowsWithRuns,
} from "./run-queries.js";
import { renewLeases } from "./run-writes.js";
import type { Rights } from "./schema.js";
import { CallSearch } from "./search/search.js";
import type { Store } from "./store.js";
import { createToken, findToken, listTokens, revokeToken } from "./tokens.js";
import { verify } from "./verify.js";
import { Watchers } from "./watchers.js";
import { Workflows } from "./workflows.js";

export interface LedgerOptions {
  /** Where `PAWL_LEDGER`, `PAWL_HOME` and `PAWL_KEY` are read. Default: the process's environment. */
  readonly env?: Environment;
  /** With false, a ledger that does not exist is an error. */
  readonly create?: boolean;
  /** With false, a ledger in an older format is an error. */
  readonly migrate?: boolean;
}

/**
 * Opens the ledger at a path or a postgres:// URL, creating and migrating it as needed.
 *
 * @example
 * const ledger = await openLedger("ledger.db");
 * const waiting = await ledger.listRuns({ needsPerson: true });
 */
export async function openLedger(
  location?: string,
  { env = process.env, create = true, migrate = true }: LedgerOptions = {},
): Promise<Ledger> {
  const store = await openStore(resolveLocation(location, env), { create, migrate });
  try {
    return createLedger(store, await Keyring.open(store, env));
  } catch (error) {
    await store.close();
    throw error;
  }
}

export async function openStore(location: string, rights: Rights): Promise<Store> {
  if (isPostgresUrl(location)) return (await import("./postgres/store.js")).PostgresStore.open(location, rights);
  return (await import("./sqlite/store.js")).SqliteStore.open(location, rights);
}

function createLedger(store: Store, keyring: Keyring): Ledger {
  const { dialect } = store;
  const watchers = new Watchers(store);
  const workflows = new Workflows(keyring);
  const recentHeads = new RecentHeads();
  const search = new CallSearch(store);
  const writer = () => ({ dialect, workflows, recentHeads, key: keyring.require() });

  async function write(change: Commit): Promise<HeadRow | undefined> {
    const announce = (head?: HeadRow) => head && (concernsOtherRuns(change) ? NO_RUN : change.runId);
    try {
      return await store.write(() => commit(writer(), change), { sync: change.sync, announce });
    } catch (error) {
      if (error instanceof QuotaConflict) return undefined;
      throw error;
    }
  }

  return {
    location: store.location,
    fingerprint: (text) => keyring.fingerprint(text),

    async commit(change) {
      const append = toAppend(writer(), change);
      const head = append && (await store.append(append)) ? append.head : await write(change);
      if (!head) return undefined;
      recentHeads.remember(head);
      search.noteEvents(change.events.length);
      void watchers.notify(change.runId, true);
      if (concernsOtherRuns(change)) void watchers.notify(undefined, false);
      return toHead(head);
    },
    async recordWithoutRun(events, redactor) {
      await store.write(() => recordWithoutRun(writer(), { events, redactor }), {
        sync: false,
        announce: () => NO_RUN,
      });
      search.noteEvents(events.length);
      void watchers.notify(undefined, true);
    },
    async renewLeases(runIds, lease) {
      if (runIds.length > 0) await store.write(() => renewLeases(runIds, lease), { sync: false });
    },

    head: (runId) => readHead(store, runId),
    loadRun: (runId) => loadRun(store, keyring, runId),
    activeRuns: (query) => store.read(() => activeRuns(dialect, query)),
    listRuns: (filter = {}) => store.read(() => listRuns(dialect, filter)),
    countRunsByStatus: () => store.read(countRunsByStatus),
    countRuns: () => store.read(countRuns),
    changedRuns: (workflow, after, until) => changedRuns(store, workflow, after, until),
    workflowsWithRuns: () => store.read(workflowsWithRuns),
    countStarts: (starts) => store.read(() => countStarts(starts)),
    dueRuns: (due) => store.read(() => dueRuns(dialect, due)),
    openWrites: (workflow) => store.read(() => openWrites(dialect, workflow)),
    conversationMarks: (ids) => store.read(() => readMarks(ids)),
    runsSharing: (query) => store.read(() => runsSharing(query)),

    eventsAfter: (runId, step, options = {}) => store.read(() => eventsAfter(keyring, runId ?? NO_RUN, step, options)),
    feedAfter: (position, limit) => store.read(() => feedAfter(dialect, position, limit)),
    lastPosition: () => store.read(() => lastPosition(dialect)),
    findCalls: (query) => search.find(query),
    countRefusals: (workflow, since) => search.countRefusals(workflow, since),

    saveWorkflow: (version, redactor) => store.write(() => workflows.save(version, redactor), { sync: false }),
    loadWorkflow: (digest) => store.read(() => workflows.load(digest)),

    createToken: (grant) => store.write(() => createToken(grant), { sync: true }),
    findToken: (token) => findToken(store, token),
    listTokens: () => store.read(listTokens),
    revokeToken: (id) => store.write(() => revokeToken(id), { sync: true }),
    logins: createLoginStore(store, keyring, watchers),
    quotas: createQuotaStore(store, keyring),

    verify: (runId) => verify(store, keyring, runId === null ? NO_RUN : runId),
    prune: ({ finishedBefore }) => prune(store, finishedBefore),
    watch: (listener) => watchers.add(listener),
    async ping() {
      await store.read(readKeyCheck);
    },
    close() {
      search.close();
      watchers.clear();
      return store.close();
    },
  };
}

/** A conversation's marks concern its other runs too, so the notice of such a commit names no run. */
function concernsOtherRuns({ conversations }: Commit): boolean {
  return conversations?.some(changesMarks) ?? false;
}
