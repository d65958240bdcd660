import { takeAnswer, takeOverOrphans } from "./calls/answers.js";
import { decide, recordLateDecision, recordReveal } from "./calls/approvals.js";
import { resolve } from "./calls/doubts.js";
import { takeLookUps } from "./calls/examine.js";
import { keep, noteListening, release } from "./calls/hand-over.js";
import { receiveCall } from "./calls/receive.js";
import { type Advance, Draft, type Moment } from "./draft.js";
import type { Input } from "./inputs.js";
import { stopMinions } from "./minions/end.js";
import { assignModel, hearMinion } from "./minions/turns.js";
import { markUsed } from "./moves/timers.js";
import { cancel, freeze, restart, resume } from "./operator/control.js";
import { adopt, checkLoaded, mustAdopt } from "./operator/fit.js";
import { rollBack } from "./operator/rollback.js";
import { settle, wakeAt } from "./settle.js";

/**
 * The one step of a run: what follows from one input. It reads no clock and does no I/O. It throws a `PawlError` when
 * an operator asks what can't be done, or when the run does not fit the workflow; a caller gets a reply.
 */
export function advance({ gate, run, now }: Moment, input: Input): Advance {
  const draft = new Draft(gate, run, now);
  if (mustAdopt(draft, input)) adopt(draft, { isSendersInput: input.type === "answer" || input.type === "orphaned" });
  if (comesAfterWhatIsDue(input) && (draft.run !== run || (wakeAt(gate.workflow, run) ?? Infinity) <= now))
    settle(draft);

  const settled = draft.run;
  (RULES[input.type] as Rule<Input["type"]>)(draft, input);
  if (draft.run !== settled || settled !== run) settle(draft);
  return draft;
}

/** An answer is older than any deadline that passed meanwhile, and a freeze or a cancel must not start due steps. */
function comesAfterWhatIsDue({ type }: Input): boolean {
  return type === "call" || type === "tick" || type === "decide" || type === "minion_ready";
}

type Rule<Type extends Input["type"]> = (draft: Draft, input: Input & { type: Type }) => void;

const RULES: { readonly [Type in Input["type"]]: Rule<Type> } = {
  call: receiveCall,
  answer: takeAnswer,
  looked_up: takeLookUps,
  tick: (draft, { used }) => used && markUsed(draft),
  loaded: checkLoaded,
  orphaned: (draft) => {
    takeOverOrphans(draft);
    stopMinions(draft, "The process that ran it ended.");
  },
  minion_ready: hearMinion,
  minion_answered: hearMinion,
  minion_failed: hearMinion,
  assign_model: assignModel,
  listening: noteListening,
  unheard: (draft, { write }) => keep(draft, write),
  heard: (draft, { write }) => release(draft, write),
  decide,
  late_decision: recordLateDecision,
  reveal: recordReveal,
  freeze,
  resume,
  cancel,
  restart,
  resolve,
  rollback: rollBack,
};
