import type { Clock } from "../common/clock.js";
import { fitsIn } from "../common/json.js";
import type { StoredRun } from "../ledger/index.js";
import { Alarm } from "./alarm.js";

const KEPT_MS = 60_000;
const MOST_KEPT = 2000;
const LARGEST_KEPT_BYTES = 16 * 1024;

/** Runs as their actors left them a short while ago. They are only data: none has a timer, a lease or a caller. */
export class RecentRuns {
  readonly #clock: Clock;
  readonly #expiry: Alarm;
  /** Oldest first. */
  readonly #byId = new Map<string, { run: StoredRun; expiresAt: number }>();

  constructor(clock: Clock) {
    this.#clock = clock;
    this.#expiry = new Alarm(clock, () => this.#dropExpired());
  }

  keep(run: StoredRun): void {
    if (this.#byId.size >= MOST_KEPT || !fitsIn(LARGEST_KEPT_BYTES, run.body)) return;
    const expiresAt = this.#clock.now() + KEPT_MS;
    this.#byId.delete(run.id);
    this.#byId.set(run.id, { run, expiresAt });
    this.#expiry.ringBy(expiresAt);
  }

  /** The ledger may have a later revision by now, or none. */
  take(id: string): StoredRun | undefined {
    const kept = this.#byId.get(id);
    this.#byId.delete(id);
    return kept?.run;
  }

  /** Call it last: a run that is kept afterwards never expires. */
  close(): void {
    this.#expiry.stop();
    this.#byId.clear();
  }

  #dropExpired(): void {
    for (const [id, { expiresAt }] of this.#byId) {
      if (expiresAt > this.#clock.now()) {
        this.#expiry.ringBy(expiresAt);
        return;
      }
      this.#byId.delete(id);
    }
  }
}
