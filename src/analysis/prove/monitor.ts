import type { JsonObject } from "../../common/json.js";
import {
  type Advance,
  type Effect,
  type Job,
  type Moment,
  type Run,
  type RunEvent,
  unansweredWrites,
} from "../../states/index.js";
import { attempt, runScope } from "../../states/scope.js";
import type { Claim } from "../../workflow/index.js";

/** What a claim must remember of a run's past. */
export interface Memory {
  /** `at_most`: the calls that succeeded, and the look-ups that were sent and are not known to have failed. */
  readonly succeeded: number;
  /** `only_after`: whether its tool has succeeded, with nothing of `not_since` after it but for `spoilers`. */
  readonly isFresh: boolean;
  /** Sends of `not_since` that may yet turn out never to have left. */
  readonly spoilers: readonly { readonly job: string; readonly index: number }[];
  /** `approved`: the jobs that a person has released. */
  readonly approved: readonly string[];
}

export const NO_MEMORY: Memory = { succeeded: 0, isFresh: false, spoilers: [], approved: [] };

/** The call that breaks a claim. */
export interface Breach {
  readonly use: string;
  readonly arguments?: JsonObject;
}

/** The tools whose calls a claim is about. */
export function toolsIn(claim: Claim): string[] {
  return claim.kind === "only_after" ? [...claim.calls, claim.tool, ...claim.notSince] : [...claim.calls];
}

/** Holds one input to one claim. It is the same for unknown values and for concrete ones. */
export class Monitor {
  breach: Breach | undefined;
  /** False where a look-up may stand for one that the real run answers from an earlier, equal one. */
  trustsLookUps = true;
  #memory: Memory;
  #eventsSeen = 0;
  readonly #approvedCalls = new Set<string | undefined>();

  constructor(
    private readonly claim: Claim,
    memory: Memory,
    private readonly before: Run | undefined,
  ) {
    this.#memory = memory;
  }

  /** A send that was answered as never having left does not count as sent. */
  takeBack(job: Job, index: number): void {
    if (job.sends?.[index]?.tries !== 1) return;
    this.#update({ spoilers: this.#memory.spoilers.filter((one) => one.job !== job.id || one.index !== index) });
  }

  readonly onEffect = (effect: Effect, soFar: Moment & Advance): void => {
    if (this.breach || (effect.type !== "send" && effect.type !== "look_up")) return;
    this.#catchUp(soFar);
    const { job } = effect;
    if (effect.type === "send") this.#noteApproval(job);
    for (const { use, arguments: args } of effect.type === "send" ? [effect.request] : effect.requests) {
      if (this.claim.calls.includes(use) && !this.#allows(effect, args, soFar)) {
        this.breach ??= { use, arguments: args };
      }
      if (this.claim.kind !== "only_after" || !this.claim.notSince.includes(use) || !this.#memory.isFresh) continue;
      if (effect.type === "look_up" || job.detached) this.#update({ isFresh: false });
      else this.#update({ spoilers: [...this.#memory.spoilers, { job: job.id, index: effect.index }] });
    }
  };

  /** Takes in the rest of what the input led to, and gives what to remember for the next one. */
  finish(outcome: Advance): Memory {
    const { claim } = this;
    const { run } = outcome;
    this.#catchUp(outcome);
    for (const job of run.jobs) this.#noteApproval(job);
    const { succeeded, spoilers, approved } = this.#memory;
    if (claim.kind === "at_most") {
      const doubts = unansweredWrites(run).filter(({ inDoubt, use }) => inDoubt && claim.calls.includes(use));
      if (succeeded + doubts.length > claim.count) this.breach ??= { use: claim.calls.join(", ") };
    }

    const jobOf = (id: string) => run.jobs.find((job) => job.id === id);
    const mayComeBack = ({ job, index }: Memory["spoilers"][number]) => {
      const send = jobOf(job)?.sends?.[index];
      return send?.status === "sent" && send.tries === 1;
    };
    const isFresh = this.#memory.isFresh && spoilers.every(mayComeBack);
    return { succeeded, isFresh, spoilers: isFresh ? spoilers : [], approved: approved.filter(jobOf) };
  }

  #allows(effect: Effect & { job: Job }, args: JsonObject, moment: Moment): boolean {
    const { claim } = this;
    const { succeeded, isFresh, spoilers, approved } = this.#memory;
    switch (claim.kind) {
      case "only_when":
        return attempt(() => moment.gate.evaluator.holds(claim.condition, runScope(moment, { args }))) === true;
      case "only_in":
        return moment.run.active.some(({ state }) => claim.states.includes(state));
      case "only_after":
        return isFresh && !spoilers.length;
      case "approved":
        return effect.type === "send" && approved.includes(effect.job.id);
      case "at_most":
        // A look-up is recorded even after the run has let go of its call, so it counts from the start.
        if (effect.type === "look_up") this.#update({ succeeded: succeeded + 1 });
        return true;
    }
  }

  #catchUp({ run, events }: Advance): void {
    for (const event of events.slice(this.#eventsSeen)) {
      if (event.type === "approval_closed" && event.data.status === "used" && this.claim.kind === "approved") {
        this.#approvedCalls.add(run.approvals.find(({ id }) => id === event.data.approval)?.call);
      } else if (event.type === "call" || event.type === "resolved" || event.type === "look_up") {
        this.#noteOutcome(event);
      }
    }
    this.#eventsSeen = events.length;
  }

  #noteOutcome({ type, data }: RunEvent & { type: "call" | "resolved" | "look_up" }): void {
    const { claim } = this;
    const use = ("use" in data ? data.use : this.before?.jobs.find(({ id }) => id === data.job)?.use) ?? "";
    const hasSucceeded = data.outcome === "success";
    if (claim.kind === "at_most" && claim.calls.includes(use)) {
      this.#update({ succeeded: this.#memory.succeeded + Number(hasSucceeded) - Number(type === "look_up") });
    }
    if (
      claim.kind === "only_after" &&
      claim.tool === use &&
      hasSucceeded &&
      (type !== "look_up" || this.trustsLookUps)
    ) {
      this.#update({ isFresh: true, spoilers: [] });
    }
  }

  #noteApproval({ id, call }: Job): void {
    if (call !== undefined && this.#approvedCalls.delete(call))
      this.#update({ approved: [...this.#memory.approved, id] });
  }

  #update(patch: Partial<Memory>): void {
    this.#memory = { ...this.#memory, ...patch };
  }
}
