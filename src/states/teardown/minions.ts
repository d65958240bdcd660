import type { Json } from "../../common/json.js";
import type { Draft } from "../model/draft.js";
import type { EventData } from "../model/events.js";
import type { Code } from "../model/reply.js";
import type { Slot, Visit } from "../model/run.js";
import { isItem, liveSlots, type SlotRef } from "../model/slots.js";
import { cancelJob } from "./jobs.js";

type MinionEnding = Pick<EventData["minion_ended"], "outcome" | "code" | "message">;

/** The fields that a slot clears: whenever its minion ends, before a fresh minion starts, and once its work is done. */
const NO_CLOCK: Partial<Slot> = { startedAt: undefined, deadline: undefined };
const NOTHING_SPENT: Partial<Slot> = { turns: undefined, tokens: undefined, invalidSubmissions: undefined };
const SLOT_DONE: Partial<Slot> = {
  ...NOTHING_SPENT,
  status: "done",
  asked: undefined,
  sent: undefined,
  writes: undefined,
};

export function finishMinion(draft: Draft, place: SlotRef, value?: Json): void {
  const verdict = isItem(place.slot) ? ({ outcome: "success", value } as const) : undefined;
  end(draft, place, { outcome: "success" }, { ...SLOT_DONE, verdict });
  if (!verdict) draft.updateVisit(place.visit.serial, { submitted: true });
}

/** Ends a minion in failure. Under `each` that fails only its item, and otherwise its state. */
export function failMinion(draft: Draft, place: SlotRef, message: string, code: Code = "state_failed"): void {
  const verdict = { outcome: "failure", code, message } as const;
  end(draft, place, verdict, { ...SLOT_DONE, verdict });
  if (!isItem(place.slot)) draft.failState(place.state.name, message, code);
}

/** Stops a stand-in that has nothing to call. Its spent turns and tokens stay, so that idling renews no budget. */
export function idleStandIn(draft: Draft, place: SlotRef): void {
  end(draft, place, { outcome: "stopped", message: "It has nothing to call." }, { status: "idle" });
}

/** Ends the live minions, and leaves their slots to fresh ones. Says whether there were any. */
export function stopMinions(draft: Draft, message: string): boolean {
  const places = liveSlots(draft.workflow, draft.run);
  for (const place of places) stop(draft, place, { outcome: "stopped", message });
  return places.length > 0;
}

/** Ends the minions of a visit that is closing. One whose own calls have led out of its state has done its job. */
export function endMinionsOf(draft: Draft, { serial }: Visit, success: boolean): void {
  for (const place of liveSlots(draft.workflow, draft.run)) {
    if (place.visit.serial !== serial) continue;
    const hasLedOut = success && place.slot.hasActed && !isItem(place.slot);
    stop(draft, place, hasLedOut ? { outcome: "success" } : { outcome: "stopped", message: "Its state is over." });
  }
}

function stop(draft: Draft, place: SlotRef, ending: MinionEnding): void {
  end(draft, place, ending, { ...NOTHING_SPENT, status: "ready" });
}

function end(draft: Draft, place: SlotRef, ending: MinionEnding, next: Partial<Slot>): void {
  const { state, index, slot } = place;
  const { minion = "", turns = 0, tokens = 0, startedAt = draft.now } = slot;
  for (const job of draft.run.jobs) if (job.minion === minion && !job.writes) cancelJob(draft, job);
  draft.updateSlot(place, { ...NO_CLOCK, ...next });
  const id = { minion, state: state.name, index: isItem(slot) ? index : undefined };
  draft.record("minion_ended", { ...id, ...ending, turns, tokens, durationMs: draft.now - startedAt });
}
