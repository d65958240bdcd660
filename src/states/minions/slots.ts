import type { Json, JsonObject } from "../../common/json.js";
import { DEFAULT_MINION_BUDGET, type Minion, type State, type Workflow } from "../../workflow/index.js";
import { type Draft, stateOf } from "../draft.js";
import type { Counts, Run, Verdict, Visit } from "../run.js";

/** One piece of work for a minion: a visit has one, or one for each item. It outlives the minions that work it. */
export type Slot = {
  /** `idle`: a stand-in for the client has nothing to call for now. */
  readonly status: "ready" | "running" | "idle" | "done";
  /** Present exactly under `each`. */
  readonly item?: Json;
  /** The minion that works the slot, or that last did. */
  readonly minion?: string;
  readonly startedAt?: number;
  /** Absent while the minion waits for a person. */
  readonly deadline?: number;
  readonly turns?: number;
  readonly tokens?: number;
  readonly invalidSubmissions?: number;
  /** Whether one of its calls has succeeded. */
  readonly hasActed?: boolean;
  /** The call that waits for a person, and the time that was left when it began to. */
  readonly asked?: MinionCall & { readonly approval: string; readonly timeLeftMs: number };
  /** Under `each`, what `max_calls` counts. */
  readonly sent?: Counts;
  /** The writes that have succeeded, so that no later minion repeats one. */
  readonly writes?: (MinionCall & { readonly minion: string; readonly result: string })[];
  readonly verdict?: Verdict;
};

export type MinionCall = { readonly tool: string; readonly arguments: JsonObject };

/** A slot, with where it is. */
export interface Post {
  readonly visit: Visit;
  readonly state: State;
  readonly index: number;
  readonly slot: Slot;
}

/** The state's own `minion`, or the one that stands in for the client in a run that has none. */
export function rulesOf({ model }: Run, state: State): Minion | undefined {
  return model !== undefined && mayNeedStandIn(state) ? { model, ...DEFAULT_MINION_BUDGET } : state.minion;
}

export function mayNeedStandIn({ minion, children, final, kind }: State): boolean {
  return !minion && !children.length && !final && kind !== "handoff";
}

/** Whether a visit's slots are still of the kind that its state has, after an edit of the file. */
export function slotsFit(workflow: Workflow, run: Run, { state: name, slots = [] }: Visit): boolean {
  const state = workflow.states.get(name);
  const rules = state && rulesOf(run, state);
  return !state || slots.every((slot) => rules !== undefined && isItem(slot) === (rules.each !== undefined));
}

export function postsWhere(workflow: Workflow, run: Run, test: (slot: Slot) => boolean): Post[] {
  if (!hasSlots(run)) return [];
  return run.active.flatMap((visit) => postsOf(workflow, visit, entriesWhere(visit.slots ?? [], test)));
}

/** The slots that have a minion alive. */
export function livePosts(workflow: Workflow, run: Run): Post[] {
  if (!hasSlots(run)) return [];
  return run.active.flatMap((visit) => postsOf(workflow, visit, runningIn(visit)));
}

/** Most runs have none, and every input asks. */
function hasSlots({ active }: Run): boolean {
  return active.some(({ slots }) => slots);
}

type Entry = Pick<Post, "index" | "slot">;

const running = new WeakMap<Slot[], Entry[]>();

/** Each input asks this many times, of up to a thousand slots, so the answer is kept with the list. */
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

function postsOf(workflow: Workflow, visit: Visit, entries: readonly Entry[]): Post[] {
  return entries.map(({ index, slot }) => ({ visit, state: stateOf(workflow, visit.state), index, slot }));
}

/** The slot that this minion works or last worked. */
export function postOf(workflow: Workflow, run: Run, minion: string | undefined): Post | undefined {
  if (minion === undefined) return undefined;
  return livePostOf(workflow, run, minion) ?? postsWhere(workflow, run, (slot) => slot.minion === minion)[0];
}

/** Undefined once the minion has ended, for whatever reason. */
export function livePostOf(workflow: Workflow, run: Run, minion: string | undefined): Post | undefined {
  return minion === undefined ? undefined : livePosts(workflow, run).find(({ slot }) => slot.minion === minion);
}

export function updateSlot(draft: Draft, { visit, index }: Post, patch: Partial<Slot>): void {
  const { slots } = draft.run.active.find(({ serial }) => serial === visit.serial) ?? {};
  const slot = slots?.[index];
  if (slot) draft.updateVisit(visit.serial, { slots: slots.with(index, { ...slot, ...patch }) });
}

export function isRunning({ status }: Slot): boolean {
  return status === "running";
}

export function isItem({ item }: Slot): boolean {
  return item !== undefined;
}

/** The names that the slot adds to its state's expressions. */
export function namesOf({ item }: Slot): JsonObject {
  return item === undefined ? {} : { item };
}

export function awaitsPerson({ approvals }: Run, { asked }: Slot): boolean {
  return approvals.some(({ id, status }) => id === asked?.approval && status === "pending");
}

/** Whether some process has minions of this run alive. That process holds the lease, but not the turn. */
export function hasLiveMinions(run: Run): boolean {
  return run.active.some((visit) => runningIn(visit).length > 0);
}

/** Whether a live minion has something else to do than to wait for a person. */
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
  return livePosts(workflow, run).map(({ state, index, slot }) => ({
    id: slot.minion ?? "",
    state: state.name,
    index,
    item: slot.item,
  }));
}
