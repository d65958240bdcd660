import type { JsonObject } from "../common/json.js";
import type { Ledger } from "../ledger/index.js";
import { pastEventOf } from "../runs/index.js";
import {
  checkpointAt,
  type EventData,
  type HistoryEvent,
  isSuccessfulWrite,
  type PastEvent,
  Tally,
} from "../states/index.js";
import { eventsOf } from "./events.js";

const STEPS_BETWEEN_MILESTONES = 1000;
const CHANGES = ["run_started", "transition", "vars_set", "rolled_back", "caller_changed"];

type Standing = Pick<EventData["run_started"], "goal" | "state" | "vars" | "owner">;

/** What a run's events add up to, just after one step. */
interface Milestone {
  readonly step: number;
  readonly tally: Tally;
  readonly lastWrite?: PastEvent;
  readonly masked: Standing;
  readonly verbatim: Standing;
}

type StartingVars = (digest: string) => Promise<{ masked: JsonObject; verbatim: JsonObject }>;

const NOTHING: Standing = { goal: "", state: [], vars: {} };

/**
 * Adds up a run's history to a step. History only grows, so it keeps the sums at every thousandth step of the run
 * that was last asked about, and a person who steps through a long run waits for a whole reading only once.
 */
export class Milestones {
  readonly #ledger: Ledger;
  readonly #startingVars: StartingVars;
  #kept: { readonly runId: string; readonly milestones: Milestone[] } | undefined;

  constructor(ledger: Ledger, startingVars: StartingVars) {
    this.#ledger = ledger;
    this.#startingVars = startingVars;
  }

  async at(runId: string, step: number): Promise<Milestone> {
    if (this.#kept?.runId !== runId) this.#kept = { runId, milestones: [] };
    const { milestones } = this.#kept;
    let reached: Milestone = { step: 0, tally: new Tally(), masked: NOTHING, verbatim: NOTHING };
    for (let index = 0; (index + 1) * STEPS_BETWEEN_MILESTONES <= step; index++) {
      reached = milestones[index] ?? (await this.#advance(runId, reached, (index + 1) * STEPS_BETWEEN_MILESTONES));
      milestones[index] = reached;
    }
    return reached.step === step ? reached : this.#advance(runId, reached, step);
  }

  async #advance(runId: string, from: Milestone, step: number): Promise<Milestone> {
    const tally = from.tally.copy();
    let { lastWrite } = from;
    const masked: HistoryEvent[] = [];
    const verbatim: HistoryEvent[] = [];
    for await (const stored of eventsOf(this.#ledger, runId, { after: from.step })) {
      if (stored.step > step) break;
      const event = pastEventOf(stored);
      tally.take(event);
      if (isSuccessfulWrite(event)) lastWrite = event;
      if (event.type === "workflow_changed") {
        const starting = await this.#startingVars(event.data.to);
        masked.push({ ...event, startingVars: starting.masked });
        verbatim.push({ ...event, startingVars: starting.verbatim });
      }
      if (!CHANGES.includes(event.type)) continue;
      const [unsealed = stored] = await this.#ledger.eventsAfter(runId, event.step - 1, { limit: 1, verbatim: true });
      masked.push(event);
      verbatim.push(pastEventOf(unsealed));
    }
    return {
      step,
      tally,
      lastWrite,
      masked: after(from.masked, masked, step),
      verbatim: after(from.verbatim, verbatim, step),
    };
  }
}

function after(before: Standing, changes: readonly HistoryEvent[], step: number): Standing {
  const restored: PastEvent = { type: "rolled_back", step: 0, time: 0, actor: "", data: { ...before, to: 0 } };
  const { state, vars } = checkpointAt([restored, ...changes], step);
  const [first] = changes;
  const owner = changes.reduce((last, { data }) => ("owner" in data ? data.owner : last), before.owner);
  return { goal: first?.type === "run_started" ? first.data.goal : before.goal, state, vars, owner };
}
