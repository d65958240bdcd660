import { PawlError } from "../common/errors.js";
import { InOrder } from "../common/in-order.js";
import type { Input } from "../states/index.js";
import type { RunStore } from "./run-store.js";

/** Each conflict means that another process made progress, so this many in a row is a fault. */
const MOST_CONFLICTS = 1000;

interface Recipient {
  /** Resolves to false when another process committed first. */
  apply(input: Input): Promise<boolean>;
  /** The input that checks a stored run against the workflow. */
  loadedInput(): Promise<Input>;
  /** Whether the run has jobs or minions under way that no live process is working on. */
  isOrphaned(): boolean;
}

/** Hands one run's inputs to its actor, one at a time, and again after each conflict. */
export class Mailbox {
  readonly #store: RunStore;
  readonly #recipient: Recipient;
  readonly #queue = new InOrder();
  /** Inputs that go ahead of all in the queue. Each stays here until the ledger has taken it. */
  readonly #amendments: Input[] = [];
  #isChecked: boolean;

  constructor(store: RunStore, recipient: Recipient, { isChecked }: { isChecked: boolean }) {
    this.#store = store;
    this.#recipient = recipient;
    this.#isChecked = isChecked;
  }

  /** Whether the gate has checked the stored run against the workflow, which may have been edited. */
  get isChecked(): boolean {
    return this.#isChecked;
  }

  get hasAmendments(): boolean {
    return this.#amendments.length > 0;
  }

  get needsRepair(): boolean {
    return this.hasAmendments || this.#recipient.isOrphaned();
  }

  /** `currentInput` is asked at each attempt, since a caller may have left or cancelled in the meantime. */
  post(currentInput: () => Input | undefined, { refresh }: { refresh: boolean }): Promise<void> {
    return this.#queue.run(async () => {
      // No conflict would show that a lease was renewed, or that an amendment is needed after all.
      if (refresh || this.needsRepair) await this.#store.refresh();
      for (let conflicts = 0; conflicts < MOST_CONFLICTS; conflicts++) {
        if ((this.#isChecked && !this.needsRepair) || (await this.#prepare())) {
          const input = currentInput();
          if (!input || (await this.#recipient.apply(input))) return;
        }
        await this.#store.refresh();
      }
      const message = `Other processes keep changing the run ${this.#store.run.id}. Try again.`;
      throw new PawlError("ledger_unavailable", message);
    });
  }

  /** It is applied before the next input that is posted. */
  amend(input: Input): void {
    this.#amendments.push(input);
  }

  /** Reads what other processes have committed, between two inputs. */
  refresh(): Promise<void> {
    return this.#queue.run(() => this.#store.refresh());
  }

  drain(): Promise<void> {
    return this.#queue.run(() => {});
  }

  /** Applies what must precede any input: a loaded run's checks, amendments, and taking over. False on a conflict. */
  async #prepare(): Promise<boolean> {
    const recipient = this.#recipient;
    this.#isChecked ||= await recipient.apply(await recipient.loadedInput());
    if (!this.#isChecked) return false;
    for (const amendments = this.#amendments; amendments[0]; amendments.shift()) {
      if (!(await recipient.apply(amendments[0]))) return false;
    }
    return !recipient.isOrphaned() || recipient.apply({ type: "orphaned" });
  }
}
