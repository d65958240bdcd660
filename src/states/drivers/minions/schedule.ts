import { EvaluationError, type Workflow } from "../../../workflow/index.js";
import type { Draft } from "../../model/draft.js";
import type { Run, Slot } from "../../model/run.js";
import { attempt, evaluateAll, itemResult, itemsOf, runScope } from "../../model/scope.js";
import {
  awaitsPerson,
  hasSlots,
  isItem,
  liveSlotOf,
  liveSlots,
  minionOf,
  runningIn,
  type SlotRef,
  slotsWhere,
} from "../../model/slots.js";
import { stateOf, stepsAreDone } from "../../model/states.js";
import { hasOpenWrite, minionsMayWork } from "../../model/status.js";
import { briefMinion, standInHasWork } from "../../policy/minion-briefing.js";
import { checkVariables } from "../../policy/variables.js";
import { failMinion, stopMinions } from "../../teardown/minions.js";

/** Creates the slots of one visit whose steps are done. Says whether there was one. */
export function createSlots(draft: Draft): boolean {
  const { run, workflow } = draft;
  return run.active.some((visit) => {
    const state = stateOf(workflow, visit.state);
    const rules = visit.slots ? undefined : minionOf(run, state);
    if (!rules || !stepsAreDone(run, state)) return false;

    const { each } = rules;
    const items = each && attempt(() => itemsOf(draft, each, runScope(draft)));
    if (items instanceof EvaluationError) {
      draft.failState(state.name, `minion of ${state.name}: ${items.message}`);
    } else {
      const slots = items?.map((item): Slot => ({ status: "ready", item }));
      draft.updateVisit(visit.serial, { slots: slots ?? [{ status: "ready" }] });
    }
    return true;
  });
}

/** A slot whose minion could start now, were there a process to run it. */
export function dueSlot(workflow: Workflow, run: Run): SlotRef | undefined {
  if (!hasSlots(run)) return undefined;
  if (!minionsMayWork(run) || run.jobs.some(({ origin }) => origin === "undo")) return undefined;
  // A fresh minion is told how the last call of the one before it ended, so it waits until that is known.
  const isDue = (slot: Slot) =>
    slot.status === "ready" &&
    !awaitsPerson(run, slot) &&
    !run.jobs.some(({ minion }) => minion !== undefined && minion === slot.minion);

  for (const visit of run.active) {
    const { slots = [], fault } = visit;
    const state = stateOf(workflow, visit.state);
    const hasRoom = runningIn(visit).length < (state.minion?.each?.concurrency ?? 1);
    const index = hasRoom && !fault ? slots.findIndex(isDue) : -1;
    const slot = slots[index];
    if (slot) return { visit, state, index, slot };
  }
  return undefined;
}

/** Starts one due minion. Says whether a slot has changed. */
export function startMinion(draft: Draft): boolean {
  if (!draft.gate.canSend) return false;
  const place = dueSlot(draft.workflow, draft.run);
  if (!place) return false;
  if (place.state.minion || standInHasWork(draft, place)) start(draft, place);
  else draft.updateSlot(place, { status: "idle" });
  return true;
}

/** Makes an idle stand-in ready if it has work. A process without tools can't tell, so it makes each one ready. */
export function wakeStandIn(draft: Draft): boolean {
  if (draft.run.model === undefined || !minionsMayWork(draft.run)) return false;
  const idle = slotsWhere(draft.workflow, draft.run, ({ status }) => status === "idle");
  const place = idle.find((candidate) => !draft.gate.canSend || standInHasWork(draft, candidate));
  if (place) draft.updateSlot(place, { status: "ready" });
  return place !== undefined;
}

function start(draft: Draft, place: SlotRef): void {
  const { state, index, slot } = place;
  const { model = "", each, timeoutMs = 0 } = minionOf(draft.run, state) ?? {};
  const minion = `minion-${draft.nextSerial()}`;
  const deadline = draft.now + (each?.timeoutMs ?? timeoutMs);
  draft.updateSlot(place, { status: "running", minion, startedAt: draft.now, deadline, waiting: undefined });

  const briefing = attempt(() => briefMinion(draft, minion));
  const told = briefing instanceof EvaluationError ? undefined : briefing;
  draft.record("minion_started", {
    minion,
    state: state.name,
    index: isItem(slot) ? index : undefined,
    model,
    instructions: told?.instructions ?? [],
    // The history has their values already, and a large one would be recorded again for every item.
    variables: Object.keys(told?.variables ?? {}),
    goal: told?.goal,
    item: slot.item,
    tools: told?.tools.map(({ name }) => name) ?? [],
  });
  const started = liveSlotOf(draft.workflow, draft.run, minion);
  if (started && briefing instanceof EvaluationError) {
    failMinion(draft, started, `instructions of ${state.name}: ${briefing.message}`);
  } else {
    draft.emit({ type: "start_minion", id: minion });
  }
}

export function stopBlockedMinions(draft: Draft): boolean {
  if (minionsMayWork(draft.run)) return false;
  return stopMinions(draft, draft.run.frozen === undefined ? "A write is in doubt." : "The run is frozen.");
}

/** When a minion next runs out of time. Like any timer, it waits for a write under way. */
export function nextMinionDeadline(workflow: Workflow, run: Run): number {
  const timed = hasOpenWrite(run) ? [] : liveSlots(workflow, run);
  return Math.min(...timed.map(({ slot }) => slot.deadline ?? Infinity));
}

export function timeOutMinion(draft: Draft): boolean {
  const place = liveSlots(draft.workflow, draft.run).find(({ slot }) => (slot.deadline ?? Infinity) <= draft.now);
  if (place) failMinion(draft, place, `The minion of ${place.state.name} ran out of time.`, "timeout");
  return place !== undefined;
}

/** Gives a state's `set` the results of all its items, once they are in. Says whether there was such a state. */
export function gatherItems(draft: Draft): boolean {
  const visit = draft.run.active.find(
    ({ slots, submitted }) => !submitted && slots?.every((slot) => isItem(slot) && slot.status === "done"),
  );
  if (!visit) return false;
  const result = (visit.slots ?? []).flatMap(({ item = null, verdict }) =>
    verdict ? [itemResult(item, verdict)] : [],
  );
  draft.updateVisit(visit.serial, { slots: [], submitted: true });

  const { set = {} } = stateOf(draft.workflow, visit.state).submit?.onSuccess ?? {};
  const values = attempt(() => evaluateAll(draft, set, runScope(draft, { result })));
  if (values instanceof EvaluationError) {
    draft.failState(visit.state, `set of ${visit.state}: ${values.message}`);
    return true;
  }
  const violation = checkVariables(draft, values);
  if (violation) draft.failState(visit.state, violation.message, violation.code);
  else draft.setVariables(values);
  return true;
}
