import type { Clock } from "../common/clock.js";
import type { Ledger } from "../ledger/index.js";
import type { Redactor } from "../redact/index.js";
import type { Runs } from "../runs/index.js";
import type { Catalog, Withheld, Workflow } from "../workflow/index.js";
import type { Sender } from "./sender.js";
import type { GoalRequest, GoalWorkflow } from "./types.js";

export interface OperatorOptions {
  readonly ledger: Ledger;
  readonly clock?: Clock;
  /** Opens the workflow at a path that a run recorded, with its tools. Only an undo or a look-up needs it. */
  readonly withTools?: (workflowPath: string) => Promise<{ readonly runs: Runs; release(): Promise<void> | void }>;
  readonly goals?: Goals;
  /** The workflows that a daemon serves, as they are now. */
  readonly hosted?: () => readonly Hosted[];
}

export interface Hosted {
  readonly workflow: Workflow;
  /** Why the file's latest edit is not being served. */
  readonly fault: string | undefined;
  readonly withheld: readonly Withheld[];
  readonly redactor: Redactor;
  /** Lists its servers, as for a client. */
  catalog(): Promise<Catalog>;
}

export interface Goals {
  workflows(): readonly GoalWorkflow[];
  /** Resolves once the run exists, and works the goal after that. */
  start(request: GoalRequest & Omit<Sender, "role">): Promise<{ readonly id: string; readonly started: boolean }>;
}
