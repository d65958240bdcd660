import { randomUUID } from "node:crypto";
import type { Ledger } from "../../../src/ledger/index.js";
import { History } from "./history.js";
import { Random } from "./random.js";
import { Scheduler } from "./scheduler.js";
import { LARGE_WORKFLOWS, QUOTA_WORKFLOWS, WORKFLOWS } from "./workflows.js";

/** Of so many seeds, one has large runs and one has quotas. */
const SEED_CYCLE = 5;
/** How likely each fault is, at each point where it can strike. */
const RATES = {
  crash: 0.012,
  stall: 0.008,
  shutdown: 0.1,
  outage: 0.008,
  unconfirmed: 0.02,
  unreachable: 0.08,
  lost: 0.06,
  slow: 0.12,
  late: 0.08,
  tool_error: 0.08,
  bridge_error: 0.05,
  model_error: 0.05,
  disconnect: 0.7,
  unusable: 0.04,
  cancel: 0.3,
  freeze: 0.1,
  rollback: 0.15,
  end: 0.03,
};
const HOLD_UPS = ["crash", "stall", "outage", "unconfirmed"];
export const LONGEST_HOLD_UP_MS = 25_000;
export const FAULTS = Object.keys(RATES) as Fault[];
export const POINTS = [
  "before a commit",
  "after a commit",
  "before a send",
  "after a send",
  "before an answer is recorded",
  "before a reply",
] as const;
export type Fault = keyof typeof RATES;

/** What the wrappers can take away from pawl, to show that the checkers notice. */
export type Safeguard =
  | "revision"
  | "intent"
  | "sync"
  | "doubt"
  | "open_writes"
  | "bridge_errors"
  | "hand_over"
  | "shared_writes"
  | "owner"
  | "minion_writes"
  | "redaction"
  | "quota_conflict"
  | "refund"
  | "patch";

export interface Options {
  readonly without?: Safeguard;
  readonly onTrace?: (line: string) => void;
}

/** All that one seed's processes and people share. */
export class World {
  readonly scheduler = new Scheduler();
  readonly history = new History();
  readonly random: Random;
  readonly ledger: Ledger;
  readonly options: Options;
  readonly hasLargeRuns: boolean;
  readonly hasQuotas: boolean;
  /** Spends outlive the emptying of a ledger, so each simulation spends under a key of its own. */
  readonly quotaKey = randomUUID();
  readonly versions: (typeof WORKFLOWS)[number];
  /** How often each fault struck, and where. */
  readonly struck = new Map<string, number>();
  readonly processes = [];
  /** Once it is calm no fault strikes, and all that is open must come to an end. */
  isCalm = false;
  ledgerAwayUntil = 0;
  #faults: Set<Fault>;
  #heldUpUntil = -1;

  constructor(seed: number, ledger: Ledger, options: Options) {
    this.random = new Random(seed);
    this.ledger = ledger;
    this.options = options;
    this.hasLargeRuns = seed % SEED_CYCLE === 0;
    this.hasQuotas = seed % SEED_CYCLE === 1;
    this.versions = this.random.pick(
      this.hasLargeRuns ? LARGE_WORKFLOWS : this.hasQuotas ? QUOTA_WORKFLOWS : WORKFLOWS,
    );
    // With every fault at once, the rare ones would seldom meet a run that has got anywhere.
    this.#faults = new Set(FAULTS.filter(() => this.random.chance(0.55)));
  }

  strikes(fault: Fault, who: string, where?: string) {
    if (this.isCalm || !this.#faults.has(fault) || !this.random.chance(RATES[fault])) return false;
    const name = where ? `${fault} ${where}` : fault;
    this.struck.set(name, (this.struck.get(name) ?? 0) + 1);
    if (HOLD_UPS.includes(fault)) this.#heldUpUntil = this.scheduler.now + LONGEST_HOLD_UP_MS;
    this.trace(who, () => `FAULT: ${name}`);
    return true;
  }

  /** Whether a fault may have kept some process from the ledger at any moment since `time`. */
  wasHeldUpSince(time: number) {
    return this.#heldUpUntil >= time;
  }

  trace(who: string, line: () => string) {
    this.options.onTrace?.(`${String(this.scheduler.now).padStart(7)}  ${who.padEnd(10)}  ${line()}`);
  }
}
