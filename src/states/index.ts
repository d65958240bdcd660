export { advance } from "./advance.js";
export { type Beginning, begin, mayStart } from "./begin.js";
export { runPrefixOf } from "./calls/approvals.js";
export { writesToShare } from "./calls/other-runs.js";
export type { Advance, Moment } from "./draft.js";
export type { AwaitTurnEffect, Effect, LookUpEffect, ReplyEffect, Request, SendEffect } from "./effects.js";
export {
  type EventData,
  type EventType,
  KEPT_VERBATIM,
  type MinionAnswer,
  PAWL,
  type PastEvent,
  type RunEvent,
} from "./events.js";
export { concreteEvaluator, createGate, type Evaluator, type Gate, requestKey, sameJson } from "./gate.js";
export type { CallInput, Input, MinionInput, OperatorInput } from "./inputs.js";
export { briefMinion, type MinionBriefing } from "./minions/briefing.js";
export {
  hasMinionsAtWork,
  liveMinions,
  type MinionCall,
  mayNeedStandIn,
  type Slot,
} from "./minions/slots.js";
export { type Briefing, brief } from "./offer/briefing.js";
export { explainOffer, type OfferedTool, offer } from "./offer/offer.js";
export { offerFollowsClock, offersAlike } from "./offer/stability.js";
export { writes } from "./offer/tools.js";
export { mayRestart } from "./operator/control.js";
export { fits } from "./operator/fit.js";
export { checkpointAt, type HistoryEvent, ROLLBACK_HISTORY } from "./operator/history.js";
export { type Code, DONE, type Outcome, type Reply, shorten, textOf, textReply, textResult, WORKING } from "./reply.js";
export type { Approval, Job, Run, Send, Visit } from "./run.js";
export { hasWorkDue, nextDeadline, wakeAt } from "./settle.js";
export {
  handoffs,
  hasStepsUnderWay,
  isBusy,
  isInDoubt,
  isUnderWay,
  leavesOf,
  lineageOf,
  needsLease,
  type Status,
  statusOf,
  unansweredWrites,
} from "./status.js";
