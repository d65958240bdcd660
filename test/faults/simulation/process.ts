import { createRedactor } from "../../../src/redact/index.js";
import { Runs } from "../../../src/runs/index.js";
import { faultyLedger } from "./faulty-ledger.js";
import { faultyToolbox } from "./faulty-toolbox.js";
import { minion } from "./minion.js";
import { LONGEST_HOLD_UP_MS, type POINTS, type World } from "./world.js";

const never = () => new Promise<never>(() => {});

/** One pawl process: the real `Runs`, with a clock, a ledger and tools that can fail it at any named point. */
export class Process {
  readonly world: World;
  readonly name: string;
  readonly runs: Runs;
  /** Resolves when it has crashed or shut down. */
  readonly ended: Promise<"ended">;
  /** The intents of its last confirmed commit that it has not sent yet, each with the key of its request. */
  intents = [];
  readonly watchers = new Set<(change: { runId?: string; own: boolean }) => void>();
  isOver = false;
  isClosing = false;
  /** Whether others can tell that it is dead, as on one machine. Else they wait for its leases to run out. */
  isKnownDead = false;
  readonly holders = new Set<string>();
  #stalledUntil = 0;
  #markEnded: () => void;

  constructor(world: World, role: "server" | "operator") {
    this.world = world;
    this.name = `${role}${world.processes.push(this)}`;
    this.ended = new Promise((resolve) => {
      this.#markEnded = () => resolve("ended");
    });
    const log = (facts, message) => world.trace(this.name, () => `${message}: ${facts.cause}`);
    this.runs = new Runs({
      workflow: world.random.pick(world.versions),
      ledger: faultyLedger(this),
      toolbox: role === "server" ? faultyToolbox(this) : undefined,
      runMinion: (handle) => minion(this, handle),
      clock: { now: () => world.scheduler.now, after: (delayMs, action) => this.after(delayMs, action) },
      redactor: createRedactor({ fingerprint: world.ledger.fingerprint }),
      logger: { info: log, warn: log, error: log },
    });
  }

  /** Nothing happens in a stalled process until it wakes, and nothing ever in a dead one. */
  after(delayMs: number, action: () => void) {
    const { scheduler } = this.world;
    const attempt = () => {
      if (this.isOver) return;
      if (this.#stalledUntil > scheduler.now) callOff = scheduler.after(this.#stalledUntil - scheduler.now, attempt);
      else action();
    };
    let callOff = scheduler.after(delayMs, attempt);
    return () => callOff();
  }

  /** Lets a moment go by, in which others may act. */
  pause() {
    return new Promise<void>((resolve) => this.after(this.world.random.between(0, 8), resolve));
  }

  /** A named point, at which the process may crash or stall for longer than a lease. */
  pass(point: (typeof POINTS)[number]) {
    const { world } = this;
    if (this.isOver) return never();
    if (world.strikes("crash", this.name, point)) this.#end({ isKnown: world.random.chance(0.7) });
    else if (world.strikes("stall", this.name, point)) {
      this.#stalledUntil = world.scheduler.now + world.random.between(12_000, LONGEST_HOLD_UP_MS);
    }
    return this.pause();
  }

  /** As on SIGTERM. */
  async shutDown() {
    this.isClosing = true;
    await this.run(() => this.runs.close());
    this.#end({ isKnown: true });
  }

  /** Does `work` inside the process. Resolves to "ended" if the process does not live to see it done. */
  run<Result>(work: () => Promise<Result>) {
    return Promise.race([this.pause().then(work), this.ended]);
  }

  #end({ isKnown }: { isKnown: boolean }) {
    this.isOver = true;
    this.isKnownDead = isKnown;
    this.#markEnded();
  }
}
