import { hash } from "node:crypto";
import {
  type Approval,
  type DecidedJob,
  isUnusable,
  type Job,
  marksOf,
  type PendingJob,
  type Run,
  type Send,
  type Slot,
  type Visit,
} from "../../../states/index.js";
import { printDomain } from "../symbolic/domain.js";
import type { Known } from "../symbolic/facts.js";
import { givenIn } from "../symbolic/markers.js";
import { hasMarker, MARKERS, type Term } from "../symbolic/terms.js";
import { GOAL } from "./focus.js";
import { isOverdue } from "./minions.js";
import { NOW, OPERATOR_FREEZE } from "./move.js";
import type { Situation, Space } from "./space.js";

/**
 * INVARIANT: every field that can change what is sent is in the key, or proofs are unsound. This type makes the compiler
 * ask for an entry for each field of `Shape`, a new one too, unless it is listed as left out.
 */
type Keyed<Shape, LeftOut extends keyof Shape> = Record<Exclude<keyof Shape, LeftOut>, unknown>;

/** They name things, are the same all through a proof, or only reach replies, events and hooks. */
type Labels = "format" | "id" | "digest" | "serial" | "hasHooks" | "lastWrite" | "refusedSteps";
/** They are reset after each move, or only inputs that no proof covers can set them. */
type Unexplored = "uncollected" | "collected" | "edits" | "refusalsInARow" | "stopsRefused" | "usedAt" | "model";

/**
 * A key that is equal for situations that differ only in the names of their unknowns, jobs and visits; and the facts
 * that are about unknowns which the situation still holds.
 */
export function identify(space: Space, situation: Situation): { key: string; known: Known } {
  const { run, memory, detached } = situation;
  const { focus } = space;
  const printer = new Printer(space);
  const jobs = [...run.jobs, ...detached];
  const placeOf = (id: string) => jobs.findIndex((job) => job.id === id);

  const fields = {
    vars: Object.entries(run.vars).flatMap(([name, value]) => (focus.names.has(name) ? [value] : [])),
    goal: focus.names.has(GOAL) ? run.goal : null,
    owner: run.owner,
    // No proof covers `unmark`, so it is all one whether a mark is the run's own or its conversation's.
    marks: marksOf(run),
    conversations: null,
    jobs: jobs.map((job) => keyOfJob(space, situation, job)),
    active: run.active.map(keyOfVisit),
    outbox: run.outbox,
    approvals: run.approvals.map(keyOfApproval),
    sent: Object.entries(run.sent).sort(),
    visits: Object.entries(run.visits).sort(),
    transitions: run.transitions,
    routed: run.routed.toSorted(),
    ended: run.ended,
    frozen: run.frozen && run.frozen === OPERATOR_FREEZE,
    error: space.readsError && run.error !== null,
  } satisfies Keyed<Run, Labels | Unexplored>;
  const held = printer.print(Object.values(fields));
  const known = new Map([...situation.known].filter(([term]) => term.leaves.every((leaf) => printer.leaves.has(leaf))));
  const facts = [...known].map(([term, domain]) => `${printer.term(term)}=${printDomain(domain)}`).sort();

  // The other variables are unknowns without facts. They matter only where a job holds the same unknown.
  const others = jobs.length ? [run.goal, Object.entries(run.vars).filter(([name]) => !focus.names.has(name))] : [];
  const text = JSON.stringify([
    held,
    facts,
    printer.print(others),
    memory.succeeded,
    memory.isFresh,
    memory.spoilers.map(({ job, index }) => [placeOf(job), index]),
    memory.overtaken.map(placeOf),
    jobs.map(({ id }) => memory.approved.includes(id)),
    jobs.map(({ id }) => [...new Set(memory.exempt.flatMap(({ job, index }) => (job === id ? index : [])))]),
  ]);
  return { key: hash("sha256", text, "base64"), known };
}

function keyOfVisit(visit: Visit): unknown {
  return Object.values({
    state: visit.state,
    stepsLeft: visit.stepsLeft.length,
    deadlines: visit.deadlines.map(({ at }) => Math.min(at, NOW + 1)),
    fault: Boolean(visit.fault),
    recovering: Boolean(visit.recovering),
    submitted: Boolean(visit.submitted),
    announced: Boolean(visit.announced),
    invalidSubmissions: visit.invalidSubmissions,
    slots: visit.slots?.map(keyOfSlot),
  } satisfies Keyed<Visit, "serial" | "enteredAt">);
}

/** Only steps keep their approvals between moves, so the call and its question say all else that matters. */
function keyOfApproval({ call, by, signers, message, status, expiresAt, signedBy }: Approval): unknown {
  return [call, by, signers, message === undefined, status, expiresAt > NOW, status === "pending" && signedBy?.length];
}

/** They say who is told of a job, and how. */
type Addressing = "id" | "actor" | "identity" | "tool" | "asOperator" | "patient" | "unheard" | "edits";

function keyOfJob({ workflow }: Space, { run, lookUps }: Situation, job: Job): unknown {
  const { origin, call, use, relayed, native, writes, detached, given } = job;
  const visit = run.active.findIndex(({ serial }) => serial === job.visit);
  const minion = job.minion && run.active.flatMap(({ slots = [] }) => slots).findIndex((s) => s.minion === job.minion);
  const shared = { origin, call, use, relayed, native, writes, detached, given, visit, minion };
  if (!job.sends) {
    const facts = Object.entries(job.facts ?? {}).map(([key, { outcome, value }]) => [key, outcome, value]);
    const pending = { ...shared, facts } satisfies Keyed<PendingJob, Addressing | "askedAt" | "request" | "sends">;
    return [Object.values(pending), lookUps.get(job.id)];
  }
  const hasUndo = workflow.calls.get(call ?? "")?.undo !== undefined;
  const sends = job.sends.map((send) => {
    const { verdict, recorded } = send;
    // The results of a batch are blurred.
    if (job.batch && verdict) return [isUnusable(verdict), hasUndo && verdict.outcome, recorded || verdict.outcome];
    return keyOfSend(send);
  });
  const decided = { ...shared, batch: job.batch, marks: job.marks, sends } satisfies Keyed<
    DecidedJob,
    Addressing | "restores" | "stayEnded"
  >;
  return [Object.values(decided), lookUps.get(job.id)];
}

function keyOfSend({ status, tries, mayHaveArrived, arguments: args, named, verdict, recorded }: Send): unknown {
  return Object.values({
    status,
    tries,
    mayHaveArrived: Boolean(mayHaveArrived),
    arguments: args,
    named,
    recorded,
    verdict: [verdict?.outcome, verdict?.code, verdict?.value],
  } satisfies Keyed<Send, "use" | "sentAt" | "undoes" | "isCollected" | "observed">);
}

/** A minion may fail or idle at any time, so its budgets, attempts, earlier writes and wait for a person add nothing. */
type Progress = "minion" | "startedAt" | "turns" | "tokens" | "invalidSubmissions" | "writes" | "asked" | "waiting";

/** What a finished item came to is blurred, as in a batch. */
function keyOfSlot(slot: Slot): unknown {
  const { status, item, hasActed, sent = {} } = slot;
  if (status === "done") return status;
  const fields = {
    status,
    item,
    marks: slot.marks,
    hasActed: Boolean(hasActed),
    deadline: isOverdue(slot),
    sent: Object.entries(sent).sort(),
  };
  return Object.values(fields satisfies Keyed<Slot, Progress | "verdict">);
}

/** Numbers unknowns in the order that it meets them. */
class Printer {
  readonly leaves = new Set<Term>();
  readonly #printed = new Map<Term, string>();

  constructor(private readonly space: Space) {}

  print(value: unknown): string {
    if (typeof value === "string") {
      const text = JSON.stringify(value);
      if (!hasMarker(value)) return text;
      return text.replace(MARKERS, (_, id) => `\n${this.term(this.space.terms.byId(Number(id)))}\n`);
    }
    if (typeof value !== "object" || value === null) return String(value);
    const given = givenIn(value);
    const parts = Array.isArray(value) ? value : Object.entries(value);
    let text = Array.isArray(value) ? "[" : `{${given ? this.term(given) : ""}`;
    for (const part of parts) text += `${this.print(part)},`;
    return `${text}]`;
  }

  term(term: Term): string {
    let text = this.#printed.get(term);
    if (text === undefined) {
      if (term.form === "constant") text = `c${term.id}`;
      else if (term.form === "unknown") text = `${term.name}?${this.leaves.size}`;
      else text = `${term.name}(${term.parts.map((part) => this.term(part))})`;
      for (const leaf of term.leaves) this.leaves.add(leaf);
      this.#printed.set(term, text);
    }
    return text;
  }
}
