import { PawlError } from "../common/errors.js";
import { InOrder } from "../common/in-order.js";
import type { Head, StoredRun } from "../ledger/index.js";
import { type Advance, type Input, needsLease, type Run } from "../states/index.js";
import { judge } from "./judge.js";
import { isAlive, LEASE_MS, newHolder } from "./leases.js";
import { needsSync, pastEventOf, readHistory, runOf, saveWorkflow, toNewEvent, toRecord } from "./records.js";
import type { Setting } from "./setting.js";

/** Each conflict means that a rival made progress, so this many in a row is a fault. */
const MOST_CONFLICTS = 1000;

export interface Owner {
  /** Whether this process still has calls of the run under way, or answers to them that are not yet recorded. */
  isAtWork(): boolean;
  /** Called after each commit, before any other input is judged. */
  committed(change: Advance): void;
  /** The ledger failed while it took this change, and may hold it all the same. */
  unconfirmed(change: Advance): void;
  /** An amendment waits. If the ledger does not take it now, it goes in with the next input. */
  amended(): void;
}

/** Whether an input that failed so is worth giving again. */
export function mayPass(error: unknown): boolean {
  return error instanceof PawlError && error.code === "ledger_unavailable";
}

/** Keeps one run in step with the ledger: each input is judged on the latest revision, and committed or judged again. */
export class Keeper {
  readonly #setting: Setting;
  readonly #owner: Owner;
  readonly #caller: Pick<StoredRun, "owner" | "name">;
  /** Of its own, since a keeper that waits for a late answer may outlive its place in the process. */
  readonly #holder = newHolder();
  readonly #amendments: Input[] = [];
  readonly #inputs = new InOrder();
  #isRetired = false;
  #isChecked: boolean;
  run: Run;
  head: Head;
  /** Whether the ledger's next word of a commit in this process will be about our own. */
  expectsEcho = false;

  constructor(setting: Setting, stored: StoredRun, owner: Owner, { isNew }: { isNew: boolean }) {
    this.#setting = setting;
    this.#owner = owner;
    this.#caller = { owner: stored.owner, name: stored.name };
    this.#isChecked = isNew;
    this.run = runOf(stored);
    this.head = { revision: stored.revision, step: stored.step, lease: stored.lease };
  }

  /** Whether the run has calls or minions under way that no live process will answer for. */
  get isOrphaned(): boolean {
    if (!needsLease(this.run)) return false;
    return this.holdsLease ? !this.#owner.isAtWork() : !isAlive(this.head.lease, this.#setting.clock.now());
  }

  get holdsLease(): boolean {
    return this.head.lease?.holder === this.#holder;
  }

  get hasAmendments(): boolean {
    return this.#amendments.length > 0;
  }

  /** Puts an input ahead of all that are not judged yet. It stays there until the ledger has taken it. */
  amend(input: Input): void {
    this.#amendments.push(input);
    this.#owner.amended();
    // At once, since a client that has left may be in another run by the next turn of the event loop. The owner retries.
    if (input.type !== "tick") this.apply(() => undefined, { fresh: false }).catch(() => {});
  }

  /** From now on it records late answers, and leaves what follows from them to others. */
  retire(): void {
    this.#isRetired = true;
  }

  /** `nextInput` is asked each time that the input is judged, and may withdraw it. */
  apply(nextInput: () => Input | undefined, { fresh }: { fresh: boolean }): Promise<void> {
    return this.#inputs.run(async () => {
      // No conflict would show that a lease was renewed, or that an amendment is needed after all.
      if (fresh || this.isOrphaned || this.hasAmendments) await this.#refresh();
      for (let conflicts = 0; conflicts < MOST_CONFLICTS; conflicts++) {
        if ((this.#isCaughtUp || (await this.#catchUp())) && (await this.#commit(nextInput()))) return;
        await this.#refresh();
      }
      throw new PawlError("ledger_unavailable", `Other processes keep changing the run ${this.run.id}. Try again.`);
    });
  }

  refresh(): Promise<void> {
    return this.#inputs.run(() => this.#refresh());
  }

  /** Resolves once every input given so far has been dealt with. */
  idle(): Promise<void> {
    return this.#inputs.run(() => {});
  }

  async renewLease(): Promise<void> {
    const { ledger, clock } = this.#setting;
    await ledger.renewLeases([this.run.id], { holder: this.#holder, expiresAt: clock.now() + LEASE_MS });
  }

  async #refresh(): Promise<void> {
    const { ledger } = this.#setting;
    const { id } = this.run;
    const head = await ledger.head(id);
    if (head?.revision === this.head.revision) {
      this.head = head;
      return;
    }
    const stored = await ledger.loadRun(id);
    if (!stored) throw new PawlError("unknown_run", `The run ${id} is no longer in the ledger.`);
    this.run = runOf(stored);
    this.head = { revision: stored.revision, step: stored.step, lease: stored.lease };
  }

  get #isCaughtUp(): boolean {
    return this.#isChecked && !this.hasAmendments && !this.isOrphaned;
  }

  /** What must be settled before any input: the checks of a run fresh from storage, and a dead process's calls. */
  async #catchUp(): Promise<boolean> {
    if (!this.#isChecked) {
      const [first] = await this.#setting.ledger.eventsAfter(this.run.id, 0, { limit: 1, verbatim: true });
      const start = first && pastEventOf(first);
      this.#isChecked = await this.#commit({
        type: "loaded",
        goal: start?.type === "run_started" ? start.data.goal : "",
      });
      if (!this.#isChecked) return false;
    }
    for (let next = this.#amendments[0]; next; next = this.#amendments[0]) {
      if (!(await this.#commit(next))) return false;
      this.#amendments.shift();
    }
    return !this.isOrphaned || this.#commit({ type: "orphaned" });
  }

  /** False when a rival got there first. */
  async #commit(input: Input | undefined): Promise<boolean> {
    if (!input) return true;
    const setting = this.#setting;
    const { run, head } = this;
    if (setting.isRestored && run.digest !== setting.workflow.digest) {
      const message = `The run ${run.id} has just come under an edited workflow.`;
      throw new PawlError("workflow_mismatch", message, { hint: "Try again." });
    }
    const now = setting.clock.now();
    // A dead holder's lease passes to us. A live one's stays its own, and so does the right to send.
    const rival = head.lease && !this.holdsLease && input.type !== "orphaned" ? head.lease.holder : undefined;
    const informed =
      input.type === "rollback"
        ? { ...input, history: await readHistory(setting.ledger, run.id), lastStep: head.step }
        : input;
    const isFree = rival === undefined && this.#isChecked && !this.#isRetired;
    const change = await judge(setting, { run, caller: this.#caller, now, isFree }, informed);

    if (change.run !== run || change.events.length) {
      if (change.run.digest !== run.digest) await saveWorkflow(setting);
      const record = change.run === run ? undefined : toRecord(setting, change.run, now, rival ?? this.#holder);
      this.expectsEcho = true;
      try {
        const committed = await setting.ledger.commit({
          runId: run.id,
          expectedRevision: head.revision,
          run: record?.lease && rival ? { ...record, lease: head.lease } : record,
          // An edit may make more of the run secret, so all of it is masked again.
          previousBody: change.run.digest === run.digest ? run : undefined,
          events: change.events.map(toNewEvent),
          sync: change.events.some(needsSync),
          redactor: setting.redactor,
        });
        if (!committed) return false;
        this.run = change.run;
        this.head = committed;
      } catch (error) {
        this.#owner.unconfirmed(change);
        throw error;
      } finally {
        this.expectsEcho = false;
      }
    }
    // What had to wait for the rival may go on now that its calls are called off.
    if (rival && !this.head.lease) this.amend({ type: "tick" });
    this.#owner.committed(change);
    return true;
  }
}
