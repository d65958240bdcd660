export { createOperatorApi, type OperatorApi } from "./api.js";
export type { Goals, OperatorOptions } from "./options.js";
export { localSender, type Sender } from "./sender.js";
