import type { Json } from "../common/json.js";
import type { ElicitationMode, Runs } from "../runs/index.js";

/** The version of a workflow that is being served. */
export interface Served {
  readonly runs: Runs;
  /** Servers are told of these when they start, so a client adds its own before it asks for anything. */
  readonly elicitationModes: Set<ElicitationMode>;
  readonly redactor: { mask<Value extends Json>(value: Value): Value };
}
