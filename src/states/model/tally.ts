import type { Workflow } from "../../workflow/index.js";
import { type EventData, leavesDoubt, type PastEvent } from "./events.js";
import { faultOf, type Job, leadsToOnFailure, neverArrived } from "./job.js";
import { marksMissing, mergeMarks } from "./marks.js";
import type { Fault } from "./reply.js";
import type { Approval, Run } from "./run.js";

type Tallied = "digest" | "frozen" | "ended" | "error" | "marks" | "conversations" | "sent" | "jobs" | "approvals";

/** Works out from a run's events, in order, what it does not record outright: its counts, marks, doubts and approvals. */
export class Tally {
  digest = "";
  #frozen: Run["frozen"];
  #ended: Run["ended"];
  /** The last failure of each call, and under "" the last state failure. Each may be the run's `error`. */
  #failures = new Map<string, Fault & { step: number }>();
  #sent = new Map<string, number>();
  /** The call of each write, by the step that an undo would name. */
  #writes = new Map<number, string | undefined>();
  #doubts = new Set<string>();
  #pending = new Set<string>();
  #marks: string[] = [];

  /** A copy that can take further events, leaving this tally as it is. */
  copy(): Tally {
    const copy = new Tally();
    copy.digest = this.digest;
    copy.#frozen = this.#frozen;
    copy.#ended = this.#ended;
    copy.#marks = this.#marks;
    copy.#failures = new Map(this.#failures);
    copy.#sent = new Map(this.#sent);
    copy.#doubts = new Set(this.#doubts);
    copy.#pending = new Set(this.#pending);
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
    else if (type === "state_failed") this.#failures.set("", { step, ...faultOf(data) });
    else if (type === "rolled_back") [this.#failures, this.#ended] = [new Map(), undefined];
    else if (type === "frozen") [this.#frozen, this.#ended] = [data.reason, undefined];
    else if (type === "resumed") this.#frozen = undefined;
    else if (type === "approval_requested") this.#pending.add(data.approval);
    else if (type === "approval_decided" || type === "approval_closed") this.#pending.delete(data.approval);
    else if (type === "marked" && data.minion === undefined) this.#marks = mergeMarks(this.#marks, data.marks);
    else if (type === "unmarked") this.#marks = marksMissing(this.#marks, data.marks);
    else if (type === "call") this.#takeCall(step, data);
    else if (type === "resolved") this.#takeResolution(step, data);
  }

  facts({ calls }: Workflow): Pick<Run, Tallied> {
    const errors = [...this.#failures].flatMap(([id, fault]) => (id === "" || calls.get(id)?.onFailure ? fault : []));
    const [latest] = errors.sort((a, b) => b.step - a.step);
    return {
      digest: this.digest,
      frozen: this.#frozen,
      ended: this.#ended,
      error: latest ? faultOf(latest) : null,
      marks: this.#marks,
      conversations: undefined,
      sent: Object.fromEntries(this.#sent),
      // Stubs: the offer and the status ask only whether any write is in doubt, and any approval pending.
      jobs: this.#doubts.size ? [{ sends: [{ status: "in_doubt" }] } as Job] : [],
      approvals: this.#pending.size ? [{ status: "pending" } as Approval] : [],
    };
  }

  #takeCall(step: number, data: EventData["call"]): void {
    const { job, item, call, outcome, writes, durationMs } = data;
    if (outcome === "success" || (durationMs !== undefined && !neverArrived(data))) this.#count(call, 1);
    if (leavesDoubt(data)) this.#doubts.add(`${job}/${item}`);
    else if (call !== undefined && item === undefined && leadsToOnFailure(data.origin, data))
      this.#failures.set(call, { step, ...faultOf(data) });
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
