import { hash } from "node:crypto";
import { isUnusable } from "../../../states/calls/verdict.js";
import type { Job, Send, Slot } from "../../../states/index.js";
import { printDomain } from "../symbolic/domain.js";
import type { Known } from "../symbolic/facts.js";
import { givenIn } from "../symbolic/markers.js";
import { hasMarker, MARKERS, type Term } from "../symbolic/terms.js";
import { GOAL } from "./focus.js";
import { isOverdue } from "./minions.js";
import { NOW, OPERATOR_FREEZE } from "./move.js";
import type { Situation, Space } from "./space.js";

/**
 * A key that is equal for situations that differ only in the names of their unknowns, jobs and visits; and the facts
 * that are about unknowns which the situation still holds.
 *
 * INVARIANT: every field of a run that can change what is sent is in the key. These are not:
 * - `lastWrite`, `refusedSteps`, `hasHooks`, a job's `unheard`, and the times of past events, which only reach replies and hooks;
 * - `uncollected`, `collected`, `refusalsInARow` and `usedAt`, which are reset, or which no explored rule reads;
 * - a minion's budgets, attempts, earlier writes and wait for a person, since it may fail or idle at any time;
 * - `model`, `patient`, `restores` and `undoes`, which only inputs that no proof covers can set.
 */
export function identify(space: Space, situation: Situation): { key: string; known: Known } {
  const { run, memory, detached, lookUps } = situation;
  const { focus } = space;
  const printer = new Printer(space);
  const jobs = [...run.jobs, ...detached];
  const placeOf = (id: string) => jobs.findIndex((job) => job.id === id);
  const slots = run.active.flatMap((visit) => visit.slots ?? []);

  const held = printer.print([
    Object.entries(run.vars).flatMap(([name, value]) => (focus.names.has(name) ? [value] : [])),
    focus.names.has(GOAL) ? run.goal : null,
    jobs.map((job) => [
      essenceOf(space, job),
      lookUps.get(job.id),
      run.active.findIndex(({ serial }) => serial === job.visit),
      job.minion && slots.findIndex(({ minion }) => minion === job.minion),
    ]),
    run.active.map((visit) => visit.slots?.map(essenceOfSlot)),
    run.outbox,
  ]);
  const known = new Map([...situation.known].filter(([term]) => term.leaves.every((leaf) => printer.leaves.has(leaf))));
  const facts = [...known].map(([term, domain]) => `${printer.term(term)}=${printDomain(domain)}`).sort();

  // The other variables are unknowns without facts. They matter only where a job holds the same unknown.
  const others = jobs.length ? [run.goal, Object.entries(run.vars).filter(([name]) => !focus.names.has(name))] : [];
  const text = JSON.stringify([
    held,
    facts,
    printer.print(others),
    run.active.map((visit) => [
      visit.state,
      visit.stepsLeft.length,
      visit.deadlines.map(({ at }) => Math.min(at, NOW + 1)),
      [visit.fault, visit.recovering, visit.submitted, visit.announced].map(Boolean),
      visit.invalidSubmissions,
    ]),
    run.approvals.map(({ call, status, expiresAt }) => [call, status, expiresAt > NOW]),
    [Object.entries(run.sent).sort(), Object.entries(run.visits).sort(), run.transitions, run.routed.toSorted()],
    [run.ended, run.frozen && run.frozen === OPERATOR_FREEZE, space.readsError && run.error !== null],
    [
      memory.succeeded,
      memory.isFresh,
      memory.spoilers.map(({ job, index }) => [placeOf(job), index]),
      memory.overtaken.map(placeOf),
      memory.approved.map(placeOf),
    ],
  ]);
  return { key: hash("sha256", text, "base64"), known };
}

function essenceOf(
  { workflow }: Space,
  { origin, call, use, writes, detached, batch, given, facts, sends }: Job,
): unknown {
  const hasUndo = workflow.calls.get(call ?? "")?.undo !== undefined;
  const essence = ({ status, tries, mayHaveArrived, arguments: args, named, verdict, recorded }: Send) => {
    // The results of a batch are blurred.
    if (batch && verdict) return [isUnusable(verdict), hasUndo && verdict.outcome, recorded || verdict.outcome];
    return [
      status,
      tries,
      Boolean(mayHaveArrived),
      args,
      named,
      recorded,
      verdict?.outcome,
      verdict?.code,
      verdict?.value,
    ];
  };
  const found = Object.entries(facts ?? {}).map(([key, { outcome, value }]) => [key, outcome, value]);
  return [origin, call, use, writes, detached, batch, given, found, sends?.map(essence)];
}

/** What a finished item came to is blurred, as in a batch. */
function essenceOfSlot(slot: Slot): unknown {
  const { status, item, hasActed, sent = {} } = slot;
  return status === "done" ? status : [status, item, Boolean(hasActed), isOverdue(slot), Object.entries(sent).sort()];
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
