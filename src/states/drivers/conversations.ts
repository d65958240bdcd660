import type { Draft } from "../model/draft.js";
import { type Gate, sameJson } from "../model/gate.js";
import { marksMissing, marksOf, mergeMarks } from "../model/marks.js";
import type { Conversation, Run } from "../model/run.js";

/** A named run can outlive any number of connections. It follows this many, and takes over the marks of older ones. */
const MOST_CONVERSATIONS = 16;

/** Whether another run has changed the marks of one of this run's conversations. */
export function hasStaleMarks(run: Run, conversationMarks: Gate["conversationMarks"]): boolean {
  return run.conversations?.some(({ id, marks }) => !sameJson(marks, conversationMarks(id) ?? marks)) ?? false;
}

/**
 * Brings the run's copy of its conversations' marks up to date. A conversation that is `joining` brings its marks, and
 * gets all that hold in the run: it may be the same model on a new connection, or learn what was read from the variables.
 */
export function followConversations(draft: Draft, joining?: string): void {
  const { gate, run, workflow } = draft;
  if (!workflow.marks.length) return;
  const known = run.conversations ?? [];
  const isNew = joining !== undefined && !known.some(({ id }) => id === joining);
  if (!isNew && !hasStaleMarks(run, gate.conversationMarks)) return;

  const all = known.map(({ id, marks }): Conversation => ({ id, marks: gate.conversationMarks(id) ?? marks }));
  const held = marksOf({ ...run, conversations: all });
  if (isNew) all.push({ id: joining, marks: mergeMarks(gate.conversationMarks(joining), held) });
  const dropped = all.slice(0, -MOST_CONVERSATIONS).flatMap(({ marks }) => marks);
  draft.update({ conversations: all.slice(-MOST_CONVERSATIONS) });
  if (dropped.length) draft.update({ marks: mergeMarks(run.marks, dropped) });

  const [before, after] = [marksOf(run), marksOf(draft.run)];
  const [added, cleared] = [marksMissing(after, before), marksMissing(before, after)];
  if (added.length) draft.record("marked", { marks: added, inherited: true });
  if (cleared.length) draft.record("unmarked", { marks: cleared, inherited: true });
}

/** Clears the marks of the run, its minions and its conversations. */
export function unmark(draft: Draft, { actor, reason }: { actor: string; reason?: string }): void {
  const { run } = draft;
  const ofMinions = run.active.flatMap(({ slots = [] }) => slots.map((slot) => slot.marks));
  const marks = mergeMarks(marksOf(run), ...ofMinions);
  if (!marks.length) return;
  draft.update({
    marks: undefined,
    conversations: run.conversations?.map(({ id }) => ({ id, marks: [] })),
    active: run.active.map((visit) => ({ ...visit, slots: visit.slots?.map(({ marks: _, ...slot }) => slot) })),
  });
  draft.record("unmarked", { marks, reason }, actor);
}
