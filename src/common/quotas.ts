import type { Big } from "big.js";
import type { JsonObject } from "./json.js";

// What the gate and the ledger both know of quotas. A `source` names one send of one run.

/** The spends under one key of one rule that count at present. */
export interface QuotaWindow {
  readonly rule: string;
  readonly per: string;
  /** A spend counts if it was made after this time. Undefined when all of them count. */
  readonly since: number | undefined;
}

export interface Spend extends QuotaWindow {
  readonly type: "spend";
  readonly source: string;
  readonly time: number;
  readonly amount: Big;
  /** What the window may hold with this spend in it. */
  readonly max: Big;
  /** Those of the call, which show whether `per` holds a secret. */
  readonly arguments: JsonObject;
}

/** `refund` gives back all that a send has spent, and `reinstate` takes it again. Either can be repeated safely. */
export type QuotaChange = Spend | { readonly type: "refund" | "reinstate"; readonly source: string };
