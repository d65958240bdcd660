export { advance } from "./drivers/advance.js";
export { type Beginning, begin, mayStart } from "./drivers/begin.js";
export { hasStaleMarks } from "./drivers/conversations.js";
export { updatesOwner } from "./drivers/identify.js";
export { fits } from "./drivers/misfits.js";
export { unknownApproval } from "./drivers/operator/approvals.js";
export { mayRestart } from "./drivers/operator/control.js";
export { hasWorkDue, nextDeadline, wakeAt } from "./drivers/settle.js";
export { runPrefixOf } from "./execution/approvals.js";
export { callerOf, nameOf, ownerOf } from "./model/caller.js";
export type { AwaitTurnEffect, Effect, LookUpEffect, ReplyEffect, Request, SendEffect } from "./model/effects.js";
export {
  type EventData,
  type EventType,
  type FileEdit,
  KEPT_VERBATIM,
  leavesDoubt,
  type MinionAnswer,
  type ModelDelay,
  PAWL,
  type PastEvent,
  type RunEvent,
} from "./model/events.js";
export {
  type Advance,
  concreteEvaluator,
  createGate,
  type Evaluator,
  type Gate,
  requestKey,
  type Snapshot,
  sameJson,
} from "./model/gate.js";
export {
  checkpointAt,
  endOfStep,
  type HistoryEvent,
  isSuccessfulWrite,
  ROLLBACK_HISTORY,
  undoneBefore,
  writesAfter,
} from "./model/history.js";
export type { CallInput, Input, MinionInput, OperatorInput } from "./model/inputs.js";
export {
  callOf,
  type DecidedJob,
  isUnderWay,
  isUnusable,
  type Job,
  NO_RULES,
  type PendingJob,
  PROTECTED,
  type RuleRef,
  ruleId,
  type Send,
} from "./model/job.js";
export { asJudged, marksMissing, marksOf, mergeMarks } from "./model/marks.js";
export {
  type Code,
  DONE,
  type Reply,
  shorten,
  textOf,
  textReply,
  textResult,
  WORKING,
} from "./model/reply.js";
export type { Approval, MinionCall, Run, Slot, Visit } from "./model/run.js";
export { attempt, evaluateWhen, runScope } from "./model/scope.js";
export {
  hasMinionsAtWork,
  isItem,
  isRunning,
  liveMinions,
  liveSlotOf,
  mayNeedStandIn,
  minionOf,
  type SlotRef,
  slotsWhere,
} from "./model/slots.js";
export { leavesOf, lineageOf, stateOf } from "./model/states.js";
export {
  handoffs,
  hasStepsUnderWay,
  isBusy,
  isInDoubt,
  needsLease,
  type Status,
  statusOf,
  unansweredWrites,
  writeId,
} from "./model/status.js";
export { Tally } from "./model/tally.js";
export { writesToShare } from "./never-twice.js";
export { type Briefing, brief, textsOf } from "./policy/briefing.js";
export { briefMinion, endsInProse, type MinionBriefing } from "./policy/minion-briefing.js";
export { explainOffer, type OfferedTool, offer } from "./policy/offer.js";
export { offerFollowsClock, offersAlike } from "./policy/offer-changes.js";
export { mayComplete, offerRelayed, type RelayedOffer } from "./policy/relayed.js";
export { resultReads } from "./policy/results.js";
export { isAddressedTo, isCallerOf, signaturesLeft } from "./policy/signers.js";
export { writes } from "./policy/tools.js";
