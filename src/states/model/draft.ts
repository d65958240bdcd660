import type { Identity } from "../../common/identity.js";
import type { JsonObject } from "../../common/json.js";
import type { QuotaChange } from "../../common/quotas.js";
import type { Workflow } from "../../workflow/index.js";
import { nameOf, ownerOf } from "./caller.js";
import type { Effect } from "./effects.js";
import { type EventData, type EventType, PAWL, type RunEvent } from "./events.js";
import type { Advance, Gate, Snapshot } from "./gate.js";
import type { Job } from "./job.js";
import { type Code, LONGEST_MESSAGE, type Reply, shorten } from "./reply.js";
import type { Approval, Run, Slot, Visit } from "./run.js";
import type { SlotRef } from "./slots.js";
import { visitOf } from "./states.js";

/** Collects the run, events and effects that one input leads to. The run that it began with is never altered. */
export class Draft implements Snapshot, Advance {
  readonly workflow: Workflow;
  readonly events: RunEvent[] = [];
  readonly effects: Effect[] = [];
  readonly quotaChanges: QuotaChange[] = [];

  constructor(
    readonly gate: Gate,
    public run: Run,
    readonly now: number,
    /** Who sent the input, or the call that it answers. */
    private readonly sender: { readonly actor?: string; readonly identity?: Identity } = {},
  ) {
    this.workflow = gate.workflow;
  }

  update(patch: Partial<Run>): void {
    this.run = { ...this.run, ...patch };
  }

  updateVisit(serial: number, patch: Partial<Visit>): void {
    this.update({ active: this.run.active.map((visit) => (visit.serial === serial ? { ...visit, ...patch } : visit)) });
  }

  updateSlot({ visit, index }: SlotRef, patch: Partial<Slot>): void {
    const { slots } = this.run.active.find(({ serial }) => serial === visit.serial) ?? {};
    const slot = slots?.[index];
    if (slot) this.updateVisit(visit.serial, { slots: slots.with(index, { ...slot, ...patch }) });
  }

  updateApproval(id: string, patch: Partial<Approval>): void {
    this.update({ approvals: this.run.approvals.map((one) => (one.id === id ? { ...one, ...patch } : one)) });
  }

  /** The run's current copy of a job that came back with an answer. Undefined once the run has dropped it. */
  findJob(job: Job): Job | undefined {
    return job.detached ? job : this.run.jobs.find(({ id }) => id === job.id);
  }

  saveJob(job: Job): void {
    if (job.detached) return;
    const { jobs } = this.run;
    const isKnown = jobs.some(({ id }) => id === job.id);
    this.update({ jobs: isKnown ? jobs.map((other) => (other.id === job.id ? job : other)) : [...jobs, job] });
  }

  removeJob(id: string): void {
    const jobs = this.run.jobs.filter((job) => job.id !== id);
    if (jobs.length < this.run.jobs.length) this.update({ jobs });
  }

  /** Notes a state failure. It is followed to `on_error` as soon as no write is open. */
  failState(state: string, message: string, code: Code = "state_failed"): void {
    const visit = visitOf(this.run, state);
    if (!visit || visit.fault || this.run.ended) return;
    this.updateVisit(visit.serial, { fault: { code, message: shorten(message, LONGEST_MESSAGE) } });
  }

  /** Stops the run from offering, sending or moving until an operator resumes it. */
  freeze(reason: string, actor?: string): void {
    this.update({ frozen: reason });
    this.record("frozen", { reason }, actor);
  }

  setVariables(values: JsonObject, job?: Job): void {
    if (!Object.keys(values).length) return;
    this.update({ vars: { ...this.run.vars, ...values } });
    this.record("vars_set", { vars: values, job: job?.id }, job?.actor);
  }

  /** Restarts the idle timer. Without one the run is left as it is, so that plain reads need no new revision. */
  markUsed(): void {
    if (this.workflow.limits.idleMs && !this.run.ended) this.update({ usedAt: this.now });
  }

  nextSerial(): number {
    this.update({ serial: this.run.serial + 1 });
    return this.run.serial;
  }

  /** `data` becomes the event's own, and is given its `caller`. */
  record<Type extends EventType>(type: Type, data: EventData[Type], actor: string = PAWL): void {
    const caller = nameOf((actor === this.sender.actor && this.sender.identity) || ownerOf(this.run));
    // V8 would make a copy with this many keys a hash table, which is several times slower to mask and to store.
    this.events.push({ type, time: this.now, actor, data: Object.assign(data, { caller }) } as RunEvent);
  }

  emit(effect: Effect): void {
    this.effects.push(effect);
    this.gate.onEffect?.(effect, this);
  }

  reply(id: string, reply: Reply): void {
    this.emit({ type: "reply", id, reply });
  }
}
