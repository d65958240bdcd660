import { setTimeout as delay } from "node:timers/promises";
import { stripVTControlCharacters } from "node:util";
import type { OperatorClient } from "../../operator/client.js";
import type { EventType } from "../../states/index.js";
import { eventLine } from "../../terminal/event-line.js";

const STEP_WIDTH = 3;
/** Each read loads the run, which a large `each` changes hundreds of times a second. */
const READ_EVERY_MS = 200;
const EVENTS_PER_READ = 500;
const SHOWN: readonly EventType[] = [
  "transition",
  "call",
  "state_failed",
  "approval_requested",
  "minion_started",
  "minion_waiting",
  "minion_ended",
  "frozen",
  "run_ended",
];

/** Shows on stderr what a run does, as it happens. It reads the ledger, so all that it shows is redacted. */
export class EventTrail {
  readonly #client: OperatorClient;
  #shownStep = 0;
  #latestStep = 0;
  #printing: Promise<void> | undefined;

  constructor(client: OperatorClient) {
    this.#client = client;
  }

  /** Shows the events up to `step`. Progress that can't be read is no reason to stop the run. */
  catchUp(run: string, step: number): void {
    this.#latestStep = step;
    this.#printing ??= this.#print(run)
      .catch(() => {})
      .finally(() => {
        this.#printing = undefined;
      });
  }

  async done(): Promise<void> {
    await this.#printing;
  }

  async #print(run: string): Promise<void> {
    while (this.#shownStep < this.#latestStep) {
      await delay(READ_EVERY_MS);
      const { events } = await this.#client.events(run, { after: this.#shownStep, limit: EVENTS_PER_READ });
      for (const event of events.filter(({ type }) => SHOWN.includes(type))) {
        const line = eventLine(event, STEP_WIDTH);
        console.error(process.stderr.isTTY ? line : stripVTControlCharacters(line));
      }
      this.#shownStep = events.at(-1)?.step ?? this.#latestStep;
    }
  }
}
