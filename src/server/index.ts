export { type CallObserver, Connection, type ConnectionOptions, type ToolCall, toolOf } from "./connection.js";
export { LOCAL_OWNER } from "./run-choice.js";
export { McpSession, type SessionOptions } from "./session.js";
export { serveStdio } from "./stdio.js";
export type { View, ViewChoice } from "./views.js";
