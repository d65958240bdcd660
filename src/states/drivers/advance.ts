import { takeAnswer } from "../execution/answers.js";
import { takeCall, takeLookUps } from "../execution/calls.js";
import { Draft } from "../model/draft.js";
import type { Advance, Snapshot } from "../model/gate.js";
import type { Input } from "../model/inputs.js";
import { forgetResult, noteListening, saveResult } from "../never-twice.js";
import { takeOverJobs } from "../teardown/jobs.js";
import { stopMinions } from "../teardown/minions.js";
import { adopt, mustAdopt } from "./adopt.js";
import { resumeClientCall, takeClientCall } from "./client-calls.js";
import { followConversations, unmark } from "./conversations.js";
import { identify } from "./identify.js";
import { checkLoaded, recallOwner } from "./loaded.js";
import { assignModel, takeMinionInput } from "./minions/turns.js";
import { decideApproval, recordLateDecision, recordReveal } from "./operator/approvals.js";
import { cancel, freeze, resolve, restart, resume } from "./operator/control.js";
import { rollBack } from "./operator/rollback.js";
import { settle, wakeAt } from "./settle.js";

/**
 * The one step of a run: what follows from one input. It reads no clock and does no I/O. It throws a `PawlError` when
 * an operator asks what can't be done, or when the run does not fit the workflow; a caller gets a reply.
 */
export function advance({ gate, run, now }: Snapshot, input: Input): Advance {
  const draft = new Draft(gate, run, now, senderOf(input));
  if (input.type === "loaded") recallOwner(draft, input);
  if (mustAdopt(draft, input)) adopt(draft, { endsOpenWrite: input.type === "answer" || input.type === "orphaned" });
  followConversations(draft, "conversation" in input ? input.conversation : undefined);
  if (comesAfterWhatIsDue(input) && (draft.run !== run || (wakeAt(gate.workflow, run) ?? Infinity) <= now))
    settle(draft);

  const settled = draft.run;
  (HANDLERS[input.type] as Handler<Input["type"]>)(draft, input);
  if (draft.run !== settled || settled !== run) settle(draft);
  return draft;
}

/**
 * Whether due work goes before this input. An answer goes first, being older than a deadline that passed meanwhile.
 * So does an operator's act, since a freeze or a cancel must not start due steps.
 */
function comesAfterWhatIsDue({ type }: Input): boolean {
  return type === "call" || type === "tick" || type === "decide" || type === "minion_ready";
}

function senderOf(input: Input) {
  if ("job" in input) return input.job;
  return "actor" in input ? input : undefined;
}

type Handler<Type extends Input["type"]> = (draft: Draft, input: Input & { type: Type }) => void;

const HANDLERS: { readonly [Type in Input["type"]]: Handler<Type> } = {
  call: (draft, input) => (input.native ? takeClientCall : takeCall)(draft, input),
  answer: takeAnswer,
  looked_up: (draft, input) => (input.job.native ? resumeClientCall : takeLookUps)(draft, input),
  tick: (draft, { used }) => used && draft.markUsed(),
  loaded: checkLoaded,
  identify,
  orphaned: (draft) => {
    takeOverJobs(draft);
    stopMinions(draft, "The process that ran it ended.");
  },
  minion_ready: takeMinionInput,
  minion_waiting: takeMinionInput,
  minion_answered: takeMinionInput,
  minion_failed: takeMinionInput,
  assign_model: assignModel,
  listening: noteListening,
  unheard: (draft, { write }) => saveResult(draft, write),
  heard: (draft, { write }) => forgetResult(draft, write),
  decide: decideApproval,
  late_decision: recordLateDecision,
  server_question: (draft, { question, actor }) => draft.record("server_question", { ...question }, actor),
  reveal: recordReveal,
  unmark,
  freeze,
  resume,
  cancel,
  restart,
  resolve,
  rollback: rollBack,
};
