import type { Diagram } from "../../analysis/graph/diagram.js";
import type { Status } from "../../states/model/status.js";
import type { Difference } from "../../workflow/catalog.js";
import type { FieldChange } from "../../workflow/lock/fields.js";

export interface WorkflowSummary {
  readonly name: string;
  /** Whether this daemon serves it. Any other is known by its runs in the ledger. */
  readonly hosted: boolean;
  /** A status that no run has is left out. */
  readonly runs: Partial<Record<Status, number>>;
  /** How many definitions its lock withholds. Only a daemon that hosts it knows of any. */
  readonly withheld: number;
}

export interface RunCounts {
  /** The runs that have not ended. */
  open: number;
  ended: number;
}

/** A run counts in each state that it is in, outer ones and every region included. One that has ended keeps its last. */
export interface StateCounts extends RunCounts {
  readonly state: string;
}

export interface RemovedState extends StateCounts {
  /** The first few of its open runs. */
  readonly examples: { readonly id: string; readonly name: string | null }[];
}

export interface CallerCounts extends RunCounts {
  readonly id: string;
  readonly name: string | null;
}

export interface WithheldDefinition extends Difference {
  readonly fields: FieldChange[];
}

export interface WorkflowOverview extends Omit<WorkflowSummary, "withheld"> {
  readonly description: string | null;
  readonly path: string | null;
  /** Why the daemon does not serve the file's latest edit. */
  readonly fault: string | null;
  /** Of the version that is served, or else of the file, or else of the newest run. Null when the key is not at hand. */
  readonly diagram: Diagram | null;
  /** Only those that have runs. */
  readonly states: StateCounts[];
  /** The states that have runs, and are no longer in the workflow. */
  readonly removedStates: RemovedState[];
  /** The owners of its runs, those with the most first, up to `limit`. */
  readonly callers: CallerCounts[];
  readonly callerCount: number;
  /** Null unless the daemon hosts it under a lock. */
  readonly withheld: WithheldDefinition[] | null;
}

export interface RuleRefusals {
  /** Null for the refusals that the first release recorded, which name no rule. */
  readonly rule: string | null;
  readonly refused: number;
  /** The calls that it would have refused or held for approval, had it not been only observed. */
  readonly observed: number;
}
