import { messageOf, PawlError } from "../common/errors.js";
import type { Head, Lease, StoredRun } from "../ledger/index.js";
import type { Run } from "../states/index.js";
import type { Context } from "./context.js";
import { marksToCommit } from "./conversations.js";
import type { Change } from "./facts.js";
import { LEASE_MS, newHolder } from "./leases.js";
import { needsSync, runOf, toNewEvent, toRecord } from "./records.js";

/** Whether an input that failed with this error is worth posting again. */
export function isRetryable(error: unknown): boolean {
  return error instanceof PawlError && error.code === "ledger_unavailable";
}

/** One run's place in the ledger: the latest revision that this process knows of, and the lease. */
export class RunStore {
  run: Run;
  head: Head;
  readonly #context: Context;
  /** One lease id per store, not per process: an evicted store can still be waiting for a late answer. */
  readonly #holder = newHolder();
  #expectsCommitNotice = false;

  constructor(context: Context, stored: StoredRun) {
    this.#context = context;
    this.run = runOf(stored);
    this.head = headOf(stored);
  }

  get holdsLease(): boolean {
    return this.head.lease?.holder === this.#holder;
  }

  adopt(run: Run, head: Head): void {
    this.run = run;
    this.head = head;
  }

  /** Reads what other processes have committed. The run itself is loaded only if its revision has changed. */
  async refresh(): Promise<void> {
    const { ledger } = this.#context;
    const { id } = this.run;
    const head = await ledger.head(id);
    if (head?.revision === this.head.revision) return this.adopt(this.run, head);
    const stored = await ledger.loadRun(id);
    if (!stored) throw new PawlError("unknown_run", `The run ${id} is no longer in the ledger.`);
    this.adopt(runOf(stored), headOf(stored));
  }

  /**
   * Writes a change of the known revision, and resolves to the head to `adopt`, or to undefined on a conflict.
   * If the run needs a lease, this store takes it, unless `othersLease` is to stay.
   */
  async commit(
    { run, events, quotaChanges, conversationMarks }: Change,
    now: number,
    othersLease: Lease | undefined,
  ): Promise<Head | undefined> {
    const { ledger, redactor } = this.#context;
    this.#expectsCommitNotice = true;
    try {
      return await ledger.commit({
        runId: run.id,
        expectedRevision: this.head.revision,
        run: run === this.run ? undefined : toRecord(this.#context, run, now, othersLease ?? this.#leaseFrom(now)),
        // An edit may make more of the run secret, so all of it is masked again.
        previousBody: run.digest === this.run.digest ? this.run : undefined,
        conversations: run === this.run ? undefined : marksToCommit(run, conversationMarks),
        events: events.map(toNewEvent),
        quotaChanges,
        sync: events.some(needsSync) || Boolean(quotaChanges?.length),
        redactor,
      });
    } finally {
      this.#expectsCommitNotice = false;
    }
  }

  /** Whether the ledger's notice of a commit in this process is about the one that this store is making. True once. */
  claimCommitNotice(): boolean {
    const isExpected = this.#expectsCommitNotice;
    this.#expectsCommitNotice = false;
    return isExpected;
  }

  /** Never rejects: a failure is logged, and the next renewal may still come in time. */
  async renewLease(): Promise<void> {
    const { ledger, clock, logger } = this.#context;
    try {
      await ledger.renewLeases([this.run.id], this.#leaseFrom(clock.now()));
    } catch (error) {
      logger.warn({ run: this.run.id, cause: messageOf(error) }, "A lease could not be renewed");
    }
  }

  #leaseFrom(now: number): Lease {
    return { holder: this.#holder, expiresAt: now + LEASE_MS };
  }
}

function headOf({ revision, step, lease }: StoredRun): Head {
  return { revision, step, lease };
}
