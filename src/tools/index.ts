export { asAnswerToWrite } from "./answers.js";
export {
  type Caller,
  capabilityFor,
  ELICITATION_MODES,
  type ElicitationMode,
  isLessSevere,
  isLogLevel,
  LOG_LEVELS,
  type LogLevel,
  modesOf,
  type Notice,
  type Question,
  type UserAnswer,
} from "./caller.js";
export { createToolbox, type ToolboxOptions } from "./create-toolbox.js";
export { defineTool, type LocalTool } from "./local/define-tool.js";
export { loadModule } from "./local/load-module.js";
export { type Accounts, mayUseOAuth } from "./oauth/accounts.js";
export type {
  Hooks,
  Progress,
  ResourceList,
  ResourceNotice,
  Resources,
  SendOptions,
  Toolbox,
} from "./toolbox.js";
