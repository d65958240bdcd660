import type { Approval, EventData, Job, PastEvent, Run } from "../states/index.js";
import { leavesDoubt } from "./types.js";

/** Works out from a run's events, in order, what it does not record outright: its counts, doubts and approvals. */
export class Tally {
  digest = "";
  #frozen: Run["frozen"];
  #ended: Run["ended"];
  #error: Run["error"] = null;
  #sent = new Map<string, number>();
  /** The call of each write, by the step that an undo would name. */
  #writes = new Map<number, string | undefined>();
  #doubts = new Set<string>();
  #pending = new Set<string>();

  /** One that can go on from here, and leaves this one as it is. */
  copy(): Tally {
    const copy = new Tally();
    [copy.digest, copy.#frozen, copy.#ended, copy.#error] = [this.digest, this.#frozen, this.#ended, this.#error];
    [copy.#sent, copy.#doubts, copy.#pending] = [new Map(this.#sent), new Set(this.#doubts), new Set(this.#pending)];
    // A step's call never changes, so all tallies of a run can share them.
    copy.#writes = this.#writes;
    return copy;
  }

  take(event: PastEvent): void {
    const { type, data, step } = event;
    if (type === "run_started") this.digest = data.digest;
    else if (type === "workflow_changed") this.digest = data.to;
    else if (type === "run_ended") [this.#frozen, this.#ended] = [undefined, data.status];
    else if (type === "transition") this.#ended = undefined;
    else if (type === "state_failed") this.#error = { code: data.code, message: data.message };
    else if (type === "rolled_back") [this.#error, this.#ended] = [null, undefined];
    else if (type === "frozen") [this.#frozen, this.#ended] = [data.reason, undefined];
    else if (type === "resumed") this.#frozen = undefined;
    else if (type === "approval_requested") this.#pending.add(data.approval);
    else if (type === "approval_decided" || type === "approval_closed") this.#pending.delete(data.approval);
    else if (type === "call") this.#takeCall(step, data);
    else if (type === "resolved") this.#takeResolution(step, data);
  }

  get facts(): Pick<Run, "digest" | "frozen" | "ended" | "error" | "sent" | "jobs" | "approvals"> {
    return {
      digest: this.digest,
      frozen: this.#frozen,
      ended: this.#ended,
      error: this.#error,
      sent: Object.fromEntries(this.#sent),
      // The offer and the status ask only whether there is one of these.
      jobs: this.#doubts.size ? [{ sends: [{ status: "in_doubt" }] } as Job] : [],
      approvals: this.#pending.size ? [{ status: "pending" } as Approval] : [],
    };
  }

  #takeCall(step: number, data: EventData["call"]): void {
    const { job, item, call, outcome, code, writes, durationMs } = data;
    const neverArrived = code === "unavailable" || code === "circuit_open";
    if (outcome === "success" || (durationMs !== undefined && !neverArrived)) this.#count(call, 1);
    if (leavesDoubt(data)) this.#doubts.add(`${job}/${item}`);
    if (writes && outcome === "success") this.#takeWrite(step, data);
  }

  #takeResolution(step: number, data: EventData["resolved"]): void {
    this.#doubts.delete(`${data.job}/${data.item}`);
    if (data.outcome === "success") this.#takeWrite(step, data);
    // A late failure comes with the tool's answer, and still counts. An operator's "not done" has none.
    else if (data.result === undefined) this.#count(data.call, -1);
  }

  #takeWrite(step: number, { call, undoes }: { call?: string; undoes?: number }): void {
    if (undoes === undefined) this.#writes.set(step, call);
    else this.#count(this.#writes.get(undoes), -1);
  }

  #count(call: string | undefined, amount: number): void {
    if (call !== undefined) this.#sent.set(call, (this.#sent.get(call) ?? 0) + amount);
  }
}
