import {
  type Briefing,
  brief,
  createGate,
  leavesOf,
  mayRestart,
  offerRelayed,
  offersAlike,
  type RelayedOffer,
  type Run,
  type Snapshot,
  type Status,
  statusOf,
} from "../states/index.js";
import type { Context } from "./context.js";
import type { MarksByConversation } from "./conversations.js";

/** A run at one instant, as a front end may see it. */
export class RunView {
  readonly run: Run;
  /** The number of its last event. */
  readonly step: number;
  readonly #context: Context;
  #made: { briefing: Briefing; catalog: Context["catalog"] } | undefined;

  constructor(context: Context, run: Run, step: number) {
    this.#context = context;
    this.run = run;
    this.step = step;
  }

  get state(): string[] {
    return leavesOf(this.#context.workflow, this.run);
  }

  get status(): Status {
    return statusOf(this.#context.workflow, this.run);
  }

  get mayRestart(): boolean {
    return mayRestart({ workflow: this.#context.workflow, run: this.run });
  }

  /** Whether the run can offer nothing until it has been started, and its steps or minions have run. */
  get opensWithSteps(): boolean {
    return this.run.active.some(({ stepsLeft, slots }) => stepsLeft.length > 0 || slots !== undefined);
  }

  get briefing(): Briefing {
    const { catalog } = this.#context;
    if (!this.#made || this.#made.catalog !== catalog) {
      this.#made = { briefing: brief(passiveSnapshot(this.#context, this.run)), catalog };
    }
    return this.#made.briefing;
  }

  get relayed(): RelayedOffer {
    return offerRelayed(passiveSnapshot(this.#context, this.run));
  }

  /** True when the offer and the instructions are surely those of `other`, with no need to make either briefing. */
  offersAs(other: RunView): boolean {
    return offersAlike(this.#context.workflow, this.run, other.run);
  }

  /** Whether a step's approval was denied, or has expired, since `earlier`. */
  hasRefusedStepSince(earlier: RunView): boolean {
    const id = this.run.refusedSteps?.at(-1)?.approval;
    return id !== undefined && !earlier.run.refusedSteps?.some(({ approval }) => approval === id);
  }

  /** Whether the run has entered or left a state since `earlier`, be it the same state again. */
  hasMovedSince(earlier: RunView): boolean {
    const [now, then] = [this.run, earlier.run];
    if (now.id !== then.id || now.ended !== then.ended || now.active.length !== then.active.length) return true;
    return now.active.some(({ serial }, index) => serial !== then.active[index]?.serial);
  }
}

/** The present, seen through a gate that sends nothing. */
export function passiveSnapshot(
  { workflow, catalog, clock }: Context,
  run: Run,
  conversationMarks?: MarksByConversation,
): Snapshot {
  return { gate: createGate(workflow, { catalog, conversationMarks }), run, now: clock.now() };
}
