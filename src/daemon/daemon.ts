import { once } from "node:events";
import { USUAL_PORT } from "../common/urls.js";
import { VERSION } from "../common/version.js";
import { openLedger } from "../ledger/index.js";
import { describeDifference } from "../workflow/lock/index.js";
import type { DaemonStatus } from "./control.js";
import { lockInstance } from "./instance-lock.js";
import { closeServer, createHttpServer, listenOnPort, listenOnSocket } from "./listeners.js";
import { createLocalRoutes, createPublicRoutes, type Parts } from "./routes.js";
import { openServices, readWorkflowFiles, type ServiceOptions } from "./services.js";
import { SignIns } from "./sign-ins.js";
import { StateFile } from "./state-file.js";
import { startTracing } from "./telemetry.js";

interface DaemonOptions extends ServiceOptions {
  readonly workflows: readonly string[];
  readonly ledger: string | undefined;
  readonly host: string;
  /** Without one: the port of last time, or the usual one, or else a free one. */
  readonly port: number | undefined;
  /** More names that the Host header may give. */
  readonly allowedHosts: readonly string[];
  /** How the ledger names whoever reaches the socket, or signs in through it. */
  readonly localActor: string;
  readonly signal: AbortSignal;
  readonly onServing: (status: DaemonStatus) => void;
}

/** Serves until `signal` aborts or the socket is told to stop, and resolves once the writes under way are recorded. */
export async function runDaemon(options: DaemonOptions): Promise<void> {
  const { host, localActor } = options;
  const files = await readWorkflowFiles(options.workflows);
  const { files: own, release } = await lockInstance(options.ledger, options.port);
  const ledger = await openLedger(options.ledger);
  const flushSpans = await startTracing();
  const services = await openServices(ledger, files, options);
  const stateFile = new StateFile(own.state);
  const hosted = [...services.workflows.values()];

  const toldToStop = new AbortController();
  const stopping = AbortSignal.any([options.signal, toldToStop.signal]);
  const parts: Parts = {
    ...services,
    signIns: new SignIns(stateFile),
    allowedHosts: [host, ...options.allowedHosts],
    localActor,
    stopping,
    status: () => ({
      pid: process.pid,
      url,
      socket: own.socket,
      version: VERSION,
      workflows: hosted.map(({ name, path, fault, app }) => ({
        name,
        path,
        url: `${url}/mcp/${name}`,
        fault,
        warnings: app.warnings.length ? app.warnings : undefined,
        withheld: app.runs.workflow.lock && app.withheld().map((one) => app.redactor.maskText(describeDifference(one))),
      })),
    }),
    stop() {
      toldToStop.abort();
      return stopped;
    },
  };
  const publicServer = createHttpServer(createPublicRoutes(parts));
  const localServer = createHttpServer(createLocalRoutes(parts));

  const ports = options.port === undefined ? [stateFile.value.port ?? USUAL_PORT, 0] : [options.port];
  const { port, url } = await listenOnPort(publicServer, host, ports);
  stateFile.update({ port });
  // The links in notifications lead here, unless people reach the daemon by another address.
  process.env.PAWL_URL ||= url;
  await listenOnSocket(localServer, own.socket);
  // Set up only now, since a server that is closed before it listens never says that it does.
  const stopped: Promise<void> = (stopping.aborted ? Promise.resolve() : once(stopping, "abort")).then(async () => {
    await closeServer(publicServer, services.close());
    await Promise.all([flushSpans(), ledger.close()]);
    // Whoever asked for the stop may start another daemon as soon as they are answered.
    localServer.close();
    release();
  });
  if (!stopping.aborted) for (const workflow of hosted) workflow.begin();
  options.onServing(parts.status());
  await stopped;
  await closeServer(localServer);
}
