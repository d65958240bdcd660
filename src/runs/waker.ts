import { messageOf } from "../common/errors.js";
import { hasWorkDue, nextDeadline, offerFollowsClock } from "../states/index.js";
import { Alarm } from "./alarm.js";
import { type Keeper, mayPass } from "./keeper.js";
import { RENEW_EVERY_MS } from "./leases.js";
import type { Setting } from "./setting.js";

/** A killed process tells nobody, so whoever waits on its lease looks this often. */
const RIVAL_CHECK_MS = 200;
/** No deadline says when a guard that reads `now` will turn. */
const CLOCK_CHECK_MS = 1000;
const PAUSE_AFTER_FAULT_MS = 1000;

export interface Sleeper {
  /** Whether this process has calls or minions of the run under way. */
  isAtWork(): boolean;
  /** The run is up to date. */
  review(): void;
}

/** All that happens to one run because time has passed: timers, a rival's death, and the renewal of our own lease. */
export class Waker {
  readonly #setting: Setting;
  readonly #keeper: Keeper;
  readonly #sleeper: Sleeper;
  readonly #alarm: Alarm;
  readonly #renewal: Alarm;

  constructor(setting: Setting, keeper: Keeper, sleeper: Sleeper) {
    this.#setting = setting;
    this.#keeper = keeper;
    this.#sleeper = sleeper;
    this.#alarm = new Alarm(setting.clock, () => void this.wake());
    this.#renewal = new Alarm(setting.clock, () => this.#renewLease());
  }

  /** Sets the alarms for the run as it is now. `isWatched` says that somebody follows its offer. */
  plan({ reviewAt, isWatched }: { reviewAt: number | undefined; isWatched: boolean }): void {
    const { workflow, clock, isClosing } = this.#setting;
    const { run, head } = this.#keeper;
    const isAtWork = this.#sleeper.isAtWork();
    if (isAtWork) this.#renewal.ringBy(clock.now() + RENEW_EVERY_MS);
    if (isClosing) return;
    this.#alarm.ringBy(nextDeadline(workflow, run));
    this.#alarm.ringBy(reviewAt);
    if (isWatched && offerFollowsClock(workflow, run)) this.#wakeWithin(CLOCK_CHECK_MS);
    if (head.lease && !isAtWork) this.#wakeWithin(RIVAL_CHECK_MS);
  }

  wakeSoon(): void {
    this.#wakeWithin(0);
  }

  wakeAfterFault(): void {
    this.#wakeWithin(PAUSE_AFTER_FAULT_MS);
  }

  /** Catches up with other processes, and settles what is due. Resolves to whether it could, and never rejects. */
  async wake(): Promise<boolean> {
    if (this.#setting.isClosing) return false;
    try {
      await this.#keeper.refresh();
      if (this.#isAnythingDue()) {
        await this.#setting.listUpstreams();
        await this.#keeper.apply(() => ({ type: "tick" }), { fresh: true });
      }
      this.#sleeper.review();
      return true;
    } catch (error) {
      if (this.#setting.isClosing) return false;
      this.#warn(error, "What is due could not be settled");
      if (mayPass(error)) this.wakeAfterFault();
      return false;
    }
  }

  stop(): void {
    this.#alarm.stop();
    this.#renewal.stop();
  }

  #isAnythingDue(): boolean {
    const { workflow, clock, toolbox } = this.#setting;
    const { run, isOrphaned, hasAmendments } = this.#keeper;
    if (isOrphaned || hasAmendments || (toolbox && hasWorkDue(workflow, run))) return true;
    return (nextDeadline(workflow, run) ?? Infinity) <= clock.now();
  }

  #wakeWithin(delayMs: number): void {
    this.#alarm.ringBy(this.#setting.clock.now() + delayMs);
  }

  #renewLease(): void {
    if (!this.#sleeper.isAtWork()) return;
    this.#renewal.ringBy(this.#setting.clock.now() + RENEW_EVERY_MS);
    this.#keeper.renewLease().catch((error) => this.#warn(error, "A lease could not be renewed"));
  }

  #warn(error: unknown, message: string): void {
    this.#setting.logger.warn({ run: this.#keeper.run.id, cause: messageOf(error) }, message);
  }
}
