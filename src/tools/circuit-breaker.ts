import type { Clock } from "../common/clock.js";
import type { Answer } from "../workflow/catalog.js";

const LOSSES_TO_OPEN = 5;
const OPEN_MS = 30_000;

/** Stops sending to a server that keeps losing calls, then lets one trial call through at a time. */
export class CircuitBreaker {
  readonly #server: string;
  readonly #clock: Clock;
  #losses = 0;
  #openUntil = 0;
  #onTrial = false;

  constructor(server: string, clock: Clock) {
    this.#server = server;
    this.#clock = clock;
  }

  async guard(send: () => Promise<Answer>): Promise<Answer> {
    const isTrial = this.#losses >= LOSSES_TO_OPEN;
    if (isTrial && (this.#onTrial || this.#clock.now() < this.#openUntil)) return this.#refusal();
    if (isTrial) this.#onTrial = true;
    const answer = await send();
    if (isTrial) this.#onTrial = false;

    if (answer.kind === "result") {
      this.#losses = 0;
    } else if (answer.kind === "lost" && answer.code !== "cancelled") {
      this.#losses++;
      this.#openUntil = this.#clock.now() + OPEN_MS;
    }
    return answer;
  }

  #refusal(): Answer {
    const seconds = Math.max(1, Math.ceil((this.#openUntil - this.#clock.now()) / 1000));
    const message = `Server "${this.#server}" lost ${this.#losses} calls in a row. Try again in ${seconds} s.`;
    return { kind: "unsent", code: "circuit_open", message };
  }
}
