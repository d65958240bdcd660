import { openApp } from "./app/open-app.js";
import type { Clock } from "./common/clock.js";
import { PawlError } from "./common/errors.js";
import type { JsonObject } from "./common/json.js";
import type { Transport as RpcTransport } from "./common/json-rpc.js";
import { type Ledger as FullLedger, openLedger as openFullLedger } from "./ledger/index.js";
import { LOCAL_OWNER, McpSession } from "./server/index.js";
import { VIEW_CHOICES } from "./server/views.js";
import type { LocalTool } from "./tools/local/define-tool.js";
import type { Hooks } from "./tools/toolbox.js";
import type { WorkflowDefinition } from "./workflow/format/file.js";
import * as format from "./workflow/index.js";

/** A checked workflow, from `loadWorkflow` or `defineWorkflow`. */
export interface Workflow {
  readonly name: string;
  readonly description: string | undefined;
  /** A hash of its rules, which names this version in the ledger. */
  readonly digest: string;
}

type Environment = Readonly<Record<string, string | undefined>>;

/** An open ledger. Its history is read with the `pawl` command. */
export interface Ledger {
  readonly location: string;
  close(): Promise<void>;
}

/** The part of an MCP transport that its type needs. Any of the SDK's server transports fits. */
export interface Transport {
  start(): Promise<void>;
  send(message: never, options?: never): Promise<void>;
  close(): Promise<void>;
}

export interface ServeOptions {
  readonly workflow: Workflow;
  readonly ledger: Ledger;
  readonly transport: Transport;
  /** Local tools, used in the workflow as `local.NAME`. */
  readonly tools?: Readonly<Record<string, LocalTool>>;
  readonly hooks?: Hooks;
  /** What `tools/list` holds. Default: `auto`. */
  readonly view?: "auto" | "dynamic" | "hybrid" | "fixed";
  /** Leaves `structuredContent` in a result that has a briefing, for a client that is a program. */
  readonly keepStructured?: boolean;
  /** Pins the newest run of this name, resuming or creating it. */
  readonly run?: string;
  readonly goal?: string;
  readonly vars?: JsonObject;
  /** In place of the system's, for tests of timers. */
  readonly clock?: Clock;
}

export interface Pawl {
  /** Finishes the writes that were sent, and ends the upstreams and the transport. The ledger stays open. */
  close(): Promise<void>;
}

/** Reads a YAML or JSON file. Rejects with a `PawlError` that lists every mistake. */
export function loadWorkflow(path: string, options?: { env?: Environment }): Promise<Workflow> {
  return format.loadWorkflow(path, options);
}

/** Checks an object with the keys of a workflow file. Its relative paths start from `directory`. */
export function defineWorkflow(
  definition: WorkflowDefinition,
  options?: { directory?: string; env?: Environment },
): Workflow {
  return format.defineWorkflow(definition, options);
}

/** Opens a SQLite file or a postgres:// URL. Default: the ledger that the `pawl` command uses. */
export function openLedger(location?: string): Promise<Ledger> {
  return openFullLedger(location);
}

/**
 * Serves a workflow to one client.
 *
 * @example
 * const workflow = await loadWorkflow("workflow.yaml");
 * await serve({ workflow, ledger: await openLedger(), transport: new StdioServerTransport() });
 */
export async function serve(options: ServeOptions): Promise<Pawl> {
  checkOptions(options);
  const { transport, view = "auto", keepStructured, run: runName, goal, vars } = options;
  const app = await openApp({
    ...options,
    workflow: options.workflow as format.Workflow,
    ledger: options.ledger as FullLedger,
  });
  const { runs } = app;
  // Starting values that do not fit are the caller's mistake, and not its client's.
  runs.preview({ goal, vars });
  let closing: Promise<void> | undefined;
  const closeRuns = () => {
    closing ??= runs.close();
    return closing;
  };
  const session = new McpSession(app, {
    owner: LOCAL_OWNER,
    view,
    keepStructured,
    runName,
    goal,
    vars,
    onClose: closeRuns,
  });
  await session.connect(transport as RpcTransport);
  return { close: () => closeRuns().then(() => session.close()) };
}

/** Plain JavaScript has no compiler to catch a forgotten `await`, which would otherwise fail the client's first call. */
function checkOptions({ workflow, ledger, view = "auto" }: ServeOptions): void {
  const misfit = (option: string, wanted: string) =>
    new PawlError("invalid_input", `serve can't use this ${option}.`, { hint: `Give it ${wanted}.` });
  if (!workflow?.digest) throw misfit("workflow", "the result of defineWorkflow(…) or await loadWorkflow(…)");
  if (!ledger?.location) throw misfit("ledger", "the result of await openLedger(…)");
  if (!VIEW_CHOICES.includes(view)) throw misfit("view", `one of ${VIEW_CHOICES.join(", ")}`);
}
