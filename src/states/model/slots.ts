import type { Json, JsonObject } from "../../common/json.js";
import { DEFAULT_MINION_BUDGET, type Minion, type State, type Workflow } from "../../workflow/index.js";
import type { Snapshot } from "./gate.js";
import type { Job } from "./job.js";
import type { Run, Slot, Visit } from "./run.js";
import { stateOf } from "./states.js";

/** A slot, with its place in the run. */
export interface SlotRef {
  readonly visit: Visit;
  readonly state: State;
  readonly index: number;
  readonly slot: Slot;
}

/** The state's own `minion`, or the one that stands in for the client in a run that has none. */
export function minionOf({ model }: Run, state: State): Minion | undefined {
  return model !== undefined && mayNeedStandIn(state) ? { model, ...DEFAULT_MINION_BUDGET } : state.minion;
}

export function mayNeedStandIn({ minion, children, final, kind }: State): boolean {
  return !minion && !children.length && !final && kind !== "handoff";
}

/** Whether a visit's slots are still of the kind that its state has, after an edit of the file. */
export function slotsFit(workflow: Workflow, run: Run, { state: name, slots = [] }: Visit): boolean {
  const state = workflow.states.get(name);
  const rules = state && minionOf(run, state);
  return !state || slots.every((slot) => rules !== undefined && isItem(slot) === (rules.each !== undefined));
}

export function slotsWhere(workflow: Workflow, run: Run, test: (slot: Slot) => boolean): SlotRef[] {
  if (!hasSlots(run)) return [];
  return run.active.flatMap((visit) => refsOf(workflow, visit, entriesWhere(visit.slots ?? [], test)));
}

/** The slots that have a minion alive. */
export function liveSlots(workflow: Workflow, run: Run): SlotRef[] {
  if (!hasSlots(run)) return [];
  return run.active.flatMap((visit) => refsOf(workflow, visit, runningIn(visit)));
}

/** A shortcut for the many runs that have no minions. */
export function hasSlots({ active }: Run): boolean {
  return active.some(({ slots }) => slots);
}

type Entry = Pick<SlotRef, "index" | "slot">;

const running = new WeakMap<Slot[], Entry[]>();

/** A visit's running slots. This is asked often, of up to a thousand slots, so the answer is cached by list. */
export function runningIn({ slots }: Visit): readonly Entry[] {
  if (!slots) return [];
  const entries = running.get(slots) ?? entriesWhere(slots, isRunning);
  running.set(slots, entries);
  return entries;
}

function entriesWhere(slots: readonly Slot[], test: (slot: Slot) => boolean): Entry[] {
  const entries: Entry[] = [];
  slots.forEach((slot, index) => {
    if (test(slot)) entries.push({ index, slot });
  });
  return entries;
}

function refsOf(workflow: Workflow, visit: Visit, entries: readonly Entry[]): SlotRef[] {
  return entries.map(({ index, slot }) => ({ visit, state: stateOf(workflow, visit.state), index, slot }));
}

/** The slot that this minion works or last worked. */
export function slotOf(workflow: Workflow, run: Run, minion: string | undefined): SlotRef | undefined {
  if (minion === undefined) return undefined;
  return liveSlotOf(workflow, run, minion) ?? slotsWhere(workflow, run, (slot) => slot.minion === minion)[0];
}

/** Undefined once the minion has ended, for whatever reason. */
export function liveSlotOf(workflow: Workflow, run: Run, minion: string | undefined): SlotRef | undefined {
  return minion === undefined ? undefined : liveSlots(workflow, run).find(({ slot }) => slot.minion === minion);
}

export function isRunning({ status }: Slot): boolean {
  return status === "running";
}

export function isItem({ item }: Slot): boolean {
  return item !== undefined;
}

export function awaitsPerson({ approvals }: Run, { asked }: Slot): boolean {
  return approvals.some(({ id, status }) => id === asked?.approval && status === "pending");
}

/** Whether some process has minions of this run alive. That process holds the lease, but not the turn. */
export function hasLiveMinions(run: Run): boolean {
  return run.active.some((visit) => runningIn(visit).length > 0);
}

/** Whether any live minion is working, and not just waiting for a person. */
export function hasMinionsAtWork(run: Run): boolean {
  return run.active.some((visit) => runningIn(visit).some(({ slot }) => !awaitsPerson(run, slot)));
}

interface LiveMinion {
  /** What its calls and other inputs give as `minion`. */
  readonly id: string;
  readonly state: string;
  /** Its place in `each.in`, and what stands there. */
  readonly index: number;
  readonly item: Json | undefined;
}

export function liveMinions(workflow: Workflow, run: Run): LiveMinion[] {
  return liveSlots(workflow, run).map(({ state, index, slot }) => ({
    id: slot.minion ?? "",
    state: state.name,
    index,
    item: slot.item,
  }));
}

/** The slot of the item that a job is for, if it is for one. */
export function itemSlotOf({ gate, run }: Snapshot, { minion }: Job): SlotRef | undefined {
  const found = slotOf(gate.workflow, run, minion);
  return found && isItem(found.slot) ? found : undefined;
}

/** The names that an item adds to expressions. */
export function itemNames(item: Json | undefined): JsonObject {
  return item === undefined ? {} : { item };
}
