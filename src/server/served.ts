import type { Json } from "../common/json.js";
import type { Runs } from "../runs/index.js";

/** The version of a workflow that is being served. */
export interface Served {
  readonly runs: Runs;
  readonly redactor: { mask<Value extends Json>(value: Value): Value };
}
