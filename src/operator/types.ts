// What the operator API sends and takes. All of it is plain JSON, with secrets masked and times in ISO 8601.
export type { Diagram } from "../analysis/graph/diagram.js";
export type { Verification } from "../ledger/ledger.js";
export type { FileEdit } from "../states/model/events.js";
export type { Status } from "../states/model/status.js";
export type * from "./types/actions.js";
export type * from "./types/history.js";
export type * from "./types/inbox.js";
export type * from "./types/overviews.js";
export type * from "./types/quotas.js";
export * from "./types/runs.js";
export * from "./types/search.js";
export type * from "./types/tokens.js";
