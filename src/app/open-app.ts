import { type Clock, systemClock } from "../common/clock.js";
import type { Ledger } from "../ledger/index.js";
import { minionRunner } from "../minions/index.js";
import { createExtensibleRedactor, createLogger, type Logger, type Redactor } from "../redact/index.js";
import { Runs } from "../runs/index.js";
import {
  createToolbox,
  type ElicitationMode,
  type Hooks,
  type LocalTool,
  loadModule,
  type Toolbox,
  type ToolboxOptions,
} from "../tools/index.js";
import { clientListing, type Workflow } from "../workflow/index.js";
import { ServerLock } from "../workflow/lock/index.js";
import { accountsIn } from "./accounts.js";
import { declareQuotas } from "./quotas.js";

export interface AppOptions {
  readonly workflow: Workflow;
  readonly ledger: Ledger;
  /** Local tools beside those of the workflow's module. */
  readonly tools?: Readonly<Record<string, LocalTool>>;
  readonly hooks?: Hooks;
  readonly clock?: Clock;
  /** The kinds of question that servers may ask before any client has said what it can answer. */
  readonly elicitationModes?: readonly ElicitationMode[];
}

export interface App {
  readonly runs: Runs;
  /** Lists the servers, and waits out the start of each one that `isNeeded`. */
  readonly listServers: Toolbox["catalog"];
  readonly withheld: Toolbox["withheld"];
  /** The kinds of question that servers are told they may ask. Clients add to them. */
  readonly elicitationModes: Set<ElicitationMode>;
  /** What was logged of the workflow as it was opened, for a front end whose log nobody watches. */
  readonly warnings: readonly string[];
  readonly redactor: Redactor;
  readonly logger: Logger;
}

/** Wires a workflow to its tools and a ledger. No upstream starts yet. `runs.close()` ends it. */
export async function openApp(options: AppOptions): Promise<App> {
  const { workflow, ledger, tools, hooks, clock = systemClock } = options;
  const elicitationModes = new Set(options.elicitationModes);
  const redactor = createExtensibleRedactor({
    ...workflow.redact,
    credentials: workflow.credentials,
    fingerprint: ledger.fingerprint,
  });
  const logger = createLogger(redactor);
  const module = workflow.module === undefined ? undefined : await loadModule(workflow.module);
  const warnings = (await declareQuotas(workflow, ledger)).map(({ message }) => message);
  for (const warning of warnings) logger.warn({ workflow: workflow.name }, warning);
  const localTools = { ...module?.tools, ...tools };
  const accounts = accountsIn(ledger, workflow, redactor.addCredential);
  const toolbox = createToolbox({
    servers: workflow.servers,
    shells: workflow.shells,
    protection: await protectionFor(workflow, ledger.location),
    listedOnly: workflow.client && new Map([[workflow.client.name, clientListing()]]),
    localTools,
    lockOf: (server) => ServerLock.of(workflow, server),
    accounts,
    elicitationModes,
    maskText: redactor.maskText,
    logger,
    clock,
  });
  const runMinion = minionRunner(workflow, clock);
  const observers = [module?.hooks ?? {}, hooks ?? {}].filter(({ onEnter, onExit }) => onEnter ?? onExit);
  return {
    runs: new Runs({ workflow, ledger, redactor, logger, clock, toolbox, hooks: observers, runMinion }),
    listServers: toolbox.catalog,
    withheld: toolbox.withheld,
    elicitationModes,
    warnings,
    redactor,
    logger,
  };
}

export async function protectionFor(workflow: Workflow, ledger?: string): Promise<ToolboxOptions["protection"]> {
  if (Object.keys(workflow.shells).length === 0) return undefined;
  const { daemonPorts, protectedPaths } = await import("../protected/index.js");
  return (cwd) => ({ ...protectedPaths(workflow, { cwd, ledger }), ports: daemonPorts() });
}
