import type { Clock } from "../common/clock.js";
import type { Ledger } from "../ledger/index.js";
import type { Logger, Redactor } from "../redact/index.js";
import type { Hooks, Toolbox } from "../tools/index.js";
import type { Catalog, Workflow } from "../workflow/index.js";
import type { MinionRunner } from "./minion-handle.js";

/** What the runs of one workflow are made from. */
export interface RunsOptions {
  readonly workflow: Workflow;
  readonly ledger: Ledger;
  readonly redactor: Redactor;
  readonly logger: Logger;
  readonly clock: Clock;
  /** Without tools, as for an operator's command, nothing is ever sent: due calls stay due. */
  readonly toolbox?: Toolbox;
  readonly runMinion?: MinionRunner;
  readonly hooks?: readonly Hooks[];
  /** Whether `workflow` comes from the ledger. Only a file may take over a run that is under another version. */
  readonly isRestored?: boolean;
  /** Where the workflow's file is, when `workflow` was restored from the ledger and so does not know. */
  readonly workflowPath?: string;
}

/** What the actors of one workflow, and their parts, share. */
export interface Context extends RunsOptions {
  /** Undefined until the upstreams have been listed, and nothing is sent before that. */
  readonly catalog: Catalog | undefined;
  readonly isClosing: boolean;
  /** With `tool`, it also waits out the start of the servers that a call of it may need. */
  listUpstreams(tool?: string): Promise<void>;
}
