import {
  endsInProse,
  isItem,
  isRunning,
  type Job,
  liveSlotOf,
  marksMissing,
  mergeMarks,
  type Run,
  type Slot,
  type SlotRef,
  slotsWhere,
} from "../../../states/index.js";
import { keepsMarks, picks, type Rule, type State, type Workflow } from "../../../workflow/index.js";
import { type Move, NOW, type Seat } from "./move.js";
import type { Space } from "./space.js";

export function seatOf({ state, index }: SlotRef): Seat {
  return { state: state.name, index };
}

export function slotAt({ active }: Run, { state, index }: Seat): Slot | undefined {
  return active.find((visit) => visit.state === state)?.slots?.[index];
}

export function withSlot(run: Run, { state, index }: Seat, patch: Partial<Slot>): Run {
  const patched = (slots: Slot[] | undefined) =>
    slots?.map((slot, at) => (at === index ? { ...slot, ...patch } : slot));
  const active = run.active.map((visit) => (visit.state === state ? { ...visit, slots: patched(visit.slots) } : visit));
  return { ...run, active };
}

/** The ways in which live minions can end, other than by a call. A spent budget or attempt is one more failure. */
export function minionEndings({ workflow, reachability }: Space, run: Run): Move[] {
  return slotsWhere(workflow, run, isRunning).flatMap((place) => {
    const { state, slot } = place;
    const seat = seatOf(place);
    const moves: Move[] = [{ type: "minion fails", seat, isLasting: false }];
    if (isItem(slot)) moves.push({ type: "minion fails", seat, isLasting: true });
    // Tools that are passed through are followed only where a claim names them, so another may have acted.
    if (endsInProse(state) && (slot.hasActed || state.allow.length))
      moves.push({ type: "minion finishes", seat, hasActed: slot.hasActed === true });
    // A timeout differs from another failure only in what the gate does first.
    if (reachability.hasRaces([state.name]) && !isOverdue(slot)) moves.push({ type: "minion deadline", seat });
    return moves;
  });
}

/** The marks that live minions may yet set for themselves alone. Those that pass to the run may come at any time anyway. */
export function minionMarkings({ workflow }: Space, run: Run): Move[] {
  return slotsWhere(workflow, run, isRunning).flatMap((place) => {
    const { state, slot } = place;
    const mayPick = ({ selector }: Rule) =>
      [...state.tools.values()].some(({ use }) => picks(selector, use)) ||
      state.allow.some(({ server, pattern, isGlob }) => isGlob || picks(selector, `${server}.${pattern}`));
    const rules = keepsMarks(workflow, state) ? workflow.rules.filter(mayPick) : [];
    const marks = marksMissing(mergeMarks(...rules.map((rule) => rule.marks)), slot.marks);
    return marks.map((mark): Move => ({ type: "minion marked", seat: seatOf(place), mark }));
  });
}

export function isOverdue({ deadline = Infinity }: Slot): boolean {
  return deadline <= NOW;
}

/** Whether even a plain read of this minion would change the run, by letting it say that it has finished. */
export function hasYetToAct({ state, slot }: SlotRef): boolean {
  return endsInProse(state) && !slot.hasActed;
}

/** For each entry of a minion's `allow`, one tool that it would take in, so that a story has a first act to tell. */
export function sampleUses(state: State): string[] {
  return endsInProse(state)
    ? state.allow.map(({ server, pattern }) => `${server}.${pattern.replaceAll("*", "any")}`)
    : [];
}

export function isFirstAct(workflow: Workflow, run: Run, { minion }: Job): boolean {
  const place = liveSlotOf(workflow, run, minion);
  return place !== undefined && hasYetToAct(place);
}

/** Budgets, a wait for a person and a list of earlier writes only keep a minion from what it may leave undone anyway. */
export function withPlainSlots(workflow: Workflow, run: Run): Run {
  return slotsWhere(workflow, run, () => true).reduce(
    (plain, place) =>
      withSlot(plain, seatOf(place), {
        hasActed: place.slot.hasActed && endsInProse(place.state),
        asked: undefined,
        writes: undefined,
      }),
    run,
  );
}

/** The states whose minions are not all done. */
export function statesAtWork({ active }: Run): string[] {
  return active.flatMap(({ state, slots }) => (slots?.some(({ status }) => status !== "done") ? [state] : []));
}
