import type { JsonObject } from "../../common/json.js";
import {
  type Advance,
  asJudged,
  attempt,
  type Effect,
  type Job,
  type Run,
  type RunEvent,
  runScope,
  type Snapshot,
  unansweredWrites,
} from "../../states/index.js";
import { type Claim, picks } from "../../workflow/index.js";

/** What a claim must remember of a run's past. */
export interface Memory {
  /** `at_most`: the calls that the upstream carried out, and the look-ups that were sent and are not known to have failed. */
  readonly succeeded: number;
  /** `only_after`: whether its tool has succeeded, with nothing of `not_since` after it but for `spoilers`. */
  readonly isFresh: boolean;
  /** Sends of `not_since` that may yet turn out never to have left. */
  readonly spoilers: readonly { readonly job: string; readonly index: number }[];
  /** Jobs that were under way when a write of `not_since` was sent. What they report may date from before it. */
  readonly overtaken: readonly string[];
  /** `approved`: the jobs that a person has released. */
  readonly approved: readonly string[];
  /** `at_most`: the sends that its `if` or `effect` leaves out. The index of a look-up is `LOOK_UP`. */
  readonly exempt: readonly { readonly job: string; readonly index: number }[];
}

export const NO_MEMORY: Memory = {
  succeeded: 0,
  isFresh: false,
  spoilers: [],
  overtaken: [],
  approved: [],
  exempt: [],
};
const LOOK_UP = -1;

/** The call that breaks a claim. */
export interface Breach {
  readonly use: string;
  readonly arguments?: JsonObject;
}

/** The tools whose calls a claim is about. */
export function toolsIn(claim: Claim): string[] {
  return claim.kind === "only_after" ? [...claim.calls, claim.tool, ...claim.notSince] : [...claim.calls];
}

type Outgoing = Extract<Effect, { job: Job }>;
type OutcomeEvent = RunEvent & { type: "call" | "resolved" | "look_up" };

/** A read is recorded as a failure, with its result, when the upstream succeeded but the run can't use that result. */
function wasCarriedOut({ data }: OutcomeEvent): boolean {
  return data.outcome === "success" || (data.result !== undefined && "origin" in data && data.code !== "tool_error");
}

/** A tool that `allow` passes through has no `call`. */
function callKey({ call = "", use }: Pick<Job, "call" | "use">): string {
  return `${call} ${use}`;
}

/** Holds one input to one claim. It is the same for unknown values and for concrete ones. */
export class Monitor {
  breach: Breach | undefined;
  /** False where a look-up may stand for one that the real run answers from an earlier, equal one. */
  trustsLookUps = true;
  #memory: Memory;
  #eventsSeen = 0;
  readonly #approvedCalls = new Set<string>();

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

  readonly onEffect = (effect: Effect, soFar: Snapshot & Advance): void => {
    if (this.breach || !("job" in effect)) return;
    this.#catchUp(soFar);
    const { job } = effect;
    if (effect.type !== "look_up") this.#noteApproval(job);
    for (const { use, arguments: args } of effect.type === "look_up" ? effect.requests : [effect.request]) {
      if (this.claim.calls.includes(use)) this.#judge(effect, { use, arguments: args }, asJudged(soFar, job));
      this.#noteFreshness(effect, use, soFar.run);
    }
  };

  #judge(effect: Outgoing, request: Required<Breach>, snapshot: Snapshot): void {
    const { claim } = this;
    const { if: limit, selector } = claim;
    const { use, arguments: args } = request;
    const isPicked = picks(selector, use, effect.type !== "look_up" && effect.job.writes);
    // A call for which `if` can't be evaluated is held to the claim.
    const applies =
      isPicked &&
      (!limit || attempt(() => snapshot.gate.evaluator.holds(limit, runScope(snapshot, { args }))) !== false);
    if (applies && !this.#allows(effect, args, snapshot)) this.breach ??= request;
    if (claim.kind !== "at_most") return;

    const index = effect.type === "look_up" ? LOOK_UP : effect.type === "send" ? effect.index : 0;
    // A send that is tried again counts as its first try did.
    const isRetry = effect.type === "send" && effect.job.sends[effect.index]?.tries !== 1;
    if (!applies && !isRetry) this.#update({ exempt: [...this.#memory.exempt, { job: effect.job.id, index }] });
  }

  #isExempt(job: string, index: number): boolean {
    return this.#memory.exempt.some((one) => one.job === job && one.index === index);
  }

  /** Takes in the rest of what the input led to, and gives what to remember for the next one. */
  finish(outcome: Advance): Memory {
    const { claim } = this;
    const { run } = outcome;
    this.#catchUp(outcome);
    for (const job of run.jobs) this.#noteApproval(job);
    const { succeeded, spoilers, overtaken, approved, exempt } = this.#memory;
    if (claim.kind === "at_most") {
      const doubts = unansweredWrites(run).filter(
        ({ inDoubt, use, job, index }) => inDoubt && claim.calls.includes(use) && !this.#isExempt(job.id, index),
      );
      if (succeeded + doubts.length > claim.count) this.breach ??= { use: claim.calls.join(", ") };
    }

    const jobOf = (id: string) => run.jobs.find((job) => job.id === id);
    const mayComeBack = ({ job, index }: Memory["spoilers"][number]) => {
      const send = jobOf(job)?.sends?.[index];
      return send?.status === "sent" && send.tries === 1;
    };
    const isFresh = this.#memory.isFresh && spoilers.every(mayComeBack);
    return {
      succeeded,
      isFresh,
      spoilers: isFresh ? spoilers : [],
      overtaken: overtaken.filter(jobOf),
      // These may be about plain reads, which the run does not list.
      approved,
      exempt,
    };
  }

  #allows(effect: Outgoing, args: JsonObject, snapshot: Snapshot): boolean {
    const { claim } = this;
    const { succeeded, isFresh, spoilers, approved } = this.#memory;
    switch (claim.kind) {
      case "only_when":
        return attempt(() => snapshot.gate.evaluator.holds(claim.condition, runScope(snapshot, { args }))) === true;
      case "only_in":
        return snapshot.run.active.some(({ state }) => claim.states.includes(state));
      case "only_after":
        return isFresh && !spoilers.length;
      case "approved":
        return effect.type !== "look_up" && approved.includes(effect.job.id);
      case "at_most":
        // A look-up is recorded even after the run has let go of its call, so it counts from the start.
        if (effect.type === "look_up") this.#update({ succeeded: succeeded + 1 });
        return true;
    }
  }

  #noteFreshness(effect: Outgoing, use: string, { jobs }: Run): void {
    const { claim } = this;
    if (claim.kind !== "only_after") return;
    const { id, detached, writes } = effect.job;
    if (use === claim.tool) this.#update({ overtaken: this.#memory.overtaken.filter((job) => job !== id) });
    if (!claim.notSince.includes(use)) return;
    if (writes && effect.type !== "look_up")
      this.#update({ overtaken: jobs.map((job) => job.id).filter((job) => job !== id) });
    if (!this.#memory.isFresh) return;
    if (effect.type !== "send" || detached) this.#update({ isFresh: false });
    else this.#update({ spoilers: [...this.#memory.spoilers, { job: id, index: effect.index }] });
  }

  #catchUp({ run, events }: Advance): void {
    for (const event of events.slice(this.#eventsSeen)) {
      if (event.type === "approval_closed" && event.data.status === "used" && this.claim.kind === "approved") {
        const used = run.approvals.find(({ id }) => id === event.data.approval);
        if (used) this.#approvedCalls.add(callKey(used));
      } else if (event.type === "call" || event.type === "resolved" || event.type === "look_up") {
        this.#noteOutcome(event);
      }
    }
    this.#eventsSeen = events.length;
  }

  #noteOutcome(event: OutcomeEvent): void {
    const { claim } = this;
    const { type, data } = event;
    const { succeeded, overtaken } = this.#memory;
    const use = ("use" in data ? data.use : this.before?.jobs.find(({ id }) => id === data.job)?.use) ?? "";
    const isExempt = this.#isExempt(data.job, type === "look_up" ? LOOK_UP : (data.item ?? 0));
    if (claim.kind === "at_most" && claim.calls.includes(use) && !isExempt) {
      this.#update({ succeeded: succeeded + Number(wasCarriedOut(event)) - Number(type === "look_up") });
    }
    if (claim.kind !== "only_after" || claim.tool !== use || data.outcome !== "success") return;
    if (!overtaken.includes(data.job) && (type !== "look_up" || this.trustsLookUps)) {
      this.#update({ isFresh: true, spoilers: [] });
    }
  }

  #noteApproval(job: Job): void {
    if (job.origin === "notify" || !this.#approvedCalls.delete(callKey(job))) return;
    this.#update({ approved: [...this.#memory.approved, job.id] });
  }

  #update(patch: Partial<Memory>): void {
    this.#memory = { ...this.#memory, ...patch };
  }
}
