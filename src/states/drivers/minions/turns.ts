import { EvaluationError } from "../../../workflow/index.js";
import type { Draft } from "../../model/draft.js";
import type { MinionInput } from "../../model/inputs.js";
import { attempt } from "../../model/scope.js";
import { liveSlotOf, minionOf, type SlotRef } from "../../model/slots.js";
import { briefMinion, endsInProse, standInHasWork } from "../../policy/minion-briefing.js";
import { failMinion, finishMinion, idleStandIn } from "../../teardown/minions.js";

/** Takes a report from a minion's loop. A minion that has ended is ignored. */
export function takeMinionInput(draft: Draft, input: MinionInput): void {
  const place = liveSlotOf(draft.workflow, draft.run, input.minion);
  if (!place) return;
  if (input.type === "minion_ready") {
    grantTurn(draft, place, input.minion);
  } else if (input.type === "minion_waiting") {
    noteDelay(draft, place, input);
  } else if (input.type === "minion_answered") {
    takeTurn(draft, place, input);
  } else {
    failMinion(draft, place, input.message, "unavailable");
    if (input.isLasting) draft.failState(place.state.name, input.message, "unavailable");
  }
}

/** A minion asks for another turn. It is ended here if it can't go on, and otherwise may ask its model once more. */
function grantTurn(draft: Draft, place: SlotRef, minion: string): void {
  const { state } = place;
  const briefing = attempt(() => briefMinion(draft, minion));
  if (briefing instanceof EvaluationError) {
    failMinion(draft, place, `instructions of ${state.name}: ${briefing.message}`);
  } else if (!state.minion && !standInHasWork(draft, place)) {
    idleStandIn(draft, place);
  } else if (briefing?.endsInProse && !briefing.tools.length && place.slot.hasActed) {
    finishMinion(draft, place);
  } else {
    const why = briefing?.tools.length ? spentBudget(draft, place) : nothingToCall(draft);
    if (why) failMinion(draft, place, `The minion of ${state.name} ${why}`);
  }
}

function spentBudget({ run }: Draft, { state, slot }: SlotRef): string | undefined {
  const { maxTurns = 0, maxTokens = Infinity } = minionOf(run, state) ?? {};
  if ((slot.turns ?? 0) >= maxTurns) return `did not finish within max_turns (${maxTurns}).`;
  if ((slot.tokens ?? 0) >= maxTokens) return `did not finish within max_tokens (${maxTokens}).`;
  return undefined;
}

function nothingToCall({ gate }: Draft): string {
  return ["has nothing to call.", ...[...gate.catalog.values()].flatMap(({ fault }) => fault ?? [])].join(" ");
}

function noteDelay(draft: Draft, place: SlotRef, { minion, delay }: MinionInput & { type: "minion_waiting" }): void {
  const { waitedMs, failedTries, message = place.slot.waiting?.message } = delay;
  const { model = "" } = minionOf(draft.run, place.state) ?? {};
  draft.updateSlot(place, {
    waiting: { since: place.slot.waiting?.since ?? draft.now - waitedMs, failedTries, message },
  });
  draft.record("minion_waiting", { minion, model, ...delay }, minion);
}

function takeTurn(draft: Draft, place: SlotRef, { minion, answer }: MinionInput & { type: "minion_answered" }): void {
  const turns = (place.slot.turns ?? 0) + 1;
  const tokens = (place.slot.tokens ?? 0) + answer.inputTokens + answer.outputTokens;
  draft.updateSlot(place, { turns, tokens, waiting: undefined });
  draft.markUsed();
  draft.record("minion_turn", { minion, turn: turns, ...answer }, minion);

  if (answer.calls.length || answer.isCutOff || !endsInProse(place.state)) return;
  if (place.slot.hasActed) finishMinion(draft, { ...place, slot: { ...place.slot, turns, tokens } });
}

/** From now on, each state that needs a model and has no minion of its own gets one of this model. */
export function assignModel(draft: Draft, { model, actor }: { model: string; actor: string }): void {
  if (draft.run.ended) return;
  if (draft.run.model !== model) draft.record("model_assigned", { model }, actor);
  // Even the same model counts as a change, so that idle stand-ins are looked at again.
  draft.update({ model });
}
