export { type CopyReport, copyLedger } from "./copy.js";
export type * from "./ledger.js";
export { resolveLocation } from "./location.js";
export { type LedgerOptions, openLedger } from "./open.js";
export type { QuotaUse } from "./quotas/store.js";
export type { StoredCall } from "./search/calls.js";
export { isTokenId } from "./tokens.js";
