import { OnDemandRuns } from "../app/on-demand-runs.js";
import { PawlError } from "../common/errors.js";
import type { Ledger } from "../ledger/index.js";
import { startGoal } from "../minions/index.js";
import { createOperatorApi, type Goals, type OperatorApi } from "../operator/index.js";
import { createLogger, createRedactor, type Logger } from "../redact/index.js";
import { LOCAL_OWNER, type ViewChoice } from "../server/index.js";
import { WorkflowError } from "../workflow/index.js";
import { Access } from "./access.js";
import { HostedWorkflow, openHosted, readWorkflowFile, type WorkflowFile } from "./hosted.js";
import type { IssuerOptions } from "./issuer.js";
import { Metrics } from "./metrics.js";

export interface ServiceOptions {
  readonly view: ViewChoice;
  readonly idleMs: number;
  readonly requestsPerMinute: number;
  readonly issuer?: IssuerOptions;
}

/** All that the daemon does, apart from how it is reached. */
export interface Services {
  readonly ledger: Ledger;
  readonly logger: Logger;
  readonly metrics: Metrics;
  readonly access: Access;
  readonly operator: OperatorApi;
  readonly workflows: ReadonlyMap<string, HostedWorkflow>;
  /** Finishes and records the writes that were sent. The ledger stays open. */
  close(): Promise<void>;
}

export async function readWorkflowFiles(paths: readonly string[]): Promise<WorkflowFile[]> {
  const files = new Map<string, WorkflowFile>();
  for (const path of paths) {
    const file = await readWorkflowFile(path);
    const { name } = file.workflow;
    const namesake = files.get(name)?.watch.path;
    if (namesake !== undefined) {
      const hint = "Each is served at /mcp/NAME, so give each a name of its own.";
      throw new PawlError("invalid_input", `${namesake} and ${path} are both named ${name}.`, { hint });
    }
    files.set(name, file);
  }
  return [...files.values()];
}

export async function openServices(
  ledger: Ledger,
  files: readonly WorkflowFile[],
  { view, idleMs, requestsPerMinute, issuer }: ServiceOptions,
): Promise<Services> {
  const metrics = new Metrics(ledger);
  // Replicas share the ledger's key. A mask shows 48 of a fingerprint's 128 bits, so two leave 160 unknown.
  const secret = ledger.fingerprint("daemon secret 1") + ledger.fingerprint("daemon secret 2");
  const workflows = new Map<string, HostedWorkflow>();
  for (const { workflow, watch } of files) {
    const app = await openHosted(workflow, ledger);
    workflows.set(workflow.name, new HostedWorkflow(app, watch, { ledger, metrics, view, idleMs, secret }));
  }

  const onDemand = new OnDemandRuns(ledger);
  const operator = createOperatorApi({
    ledger,
    goals: goalsIn(workflows),
    hosted: () =>
      [...workflows.values()].map(({ app: { runs, withheld, redactor, listServers }, fault }) => ({
        workflow: runs.workflow,
        fault,
        withheld: withheld(),
        catalog: () => listServers(),
        redactor,
      })),
    async withTools(path) {
      const served = [...workflows.values()].find(({ app }) => app.runs.workflow.path === path);
      return served ? { runs: served.app.runs, release() {} } : onDemand.open(path).catch(explainWhoLoaded);
    },
  });
  const logger = createLogger(createRedactor({ fingerprint: ledger.fingerprint }));
  const provider = issuer && new (await import("./issuer.js")).Issuer(issuer, logger);
  const access = new Access(ledger, requestsPerMinute, provider);
  const close = async () => {
    await Promise.all([...workflows.values(), onDemand].map((part) => part.close()));
    await operator.close();
    access.close();
  };
  return { ledger, logger, metrics, access, operator, workflows, close };
}

/** Otherwise an operator is told to set a variable that their own shell has. */
function explainWhoLoaded(cause: unknown): never {
  if (!(cause instanceof WorkflowError)) throw cause;
  const hint = "The daemon loaded this file, in its own environment. After `pawl daemon stop`, a command uses yours.";
  throw new PawlError(cause.code, cause.message, { hint, cause });
}

/** A run holds its own model, so a goal that a stop or a reload cut short goes on like any run that is due. */
function goalsIn(workflows: ReadonlyMap<string, HostedWorkflow>): Goals {
  return {
    workflows: () =>
      [...workflows.values()].map(({ app }) => {
        const { name, description, models } = app.runs.workflow;
        return { name, description, models: Object.keys(models) };
      }),
    async start({ workflow, run: runName, ...goal }) {
      const app = workflows.get(workflow)?.app;
      if (!app) throw new Error(`INVARIANT: a goal was taken for ${workflow}, which is not hosted.`);
      const { host, isNew, release } = await startGoal(app, { ...goal, runName, owner: LOCAL_OWNER });
      release();
      return { id: host.id, started: isNew };
    },
  };
}
