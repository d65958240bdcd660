export {
  capabilityFor,
  ELICITATION_MODES,
  type ElicitationMode,
  isLessSevere,
  isLogLevel,
  LOG_LEVELS,
  type LogLevel,
  modesOf,
  type Notice,
  type Progress,
  type Question,
  type ResourceList,
  type ResourceNotice,
  type UserAnswer,
} from "../tools/index.js";
export type { Answered, CallOptions, Relay, UserDecision } from "./call-options.js";
export type { RunsOptions } from "./context.js";
export { conversationOf } from "./conversations.js";
export { decideAsUser, hasHiddenParts } from "./executors/questions.js";
export type { MinionHandle, MinionRunner } from "./minion-handle.js";
export { pastEventOf, readHistory, runOf } from "./records.js";
export { type RunHandle, type RunHost, Runs } from "./runs.js";
export type { StartRequest } from "./start.js";
export type { RunView } from "./view.js";
