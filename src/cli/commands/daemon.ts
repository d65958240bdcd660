import { isIP } from "node:net";
import { setTimeout as delay } from "node:timers/promises";
import { type Command, InvalidArgumentError, Option } from "commander";
import { PawlError } from "../../common/errors.js";
import { printable } from "../../common/printable.js";
import { isRunning } from "../../common/processes.js";
import { stopSignal } from "../../common/stop-signal.js";
import { isSecureUrl } from "../../common/urls.js";
import { type DaemonStatus, findDaemons, stopDaemon } from "../../daemon/control.js";
import { launchDaemon, tellLauncher } from "../../daemon/launch.js";
import type { ViewChoice } from "../../server/views.js";
import { paint } from "../../terminal/style.js";
import { formatDuration } from "../../workflow/duration.js";
import { addCommand, addGroup, type CommonOptions, collect } from "../command.js";
import { limitHeapGrowth } from "../heap.js";
import { notEmpty, positiveDurationMs, wholeNumber } from "../option-values.js";
import { print, printJson, printTable, reserveStdout } from "../output.js";
import { viewOption } from "../view-option.js";

interface Options extends CommonOptions {
  readonly port?: number;
}

interface StartOptions extends Options {
  readonly host: string;
  readonly allowHost?: string[];
  readonly issuer?: string;
  readonly audience?: string;
  readonly tools: ViewChoice;
  readonly rateLimit: number;
  readonly idle: number;
  readonly foreground?: boolean;
}

const DEFAULT_IDLE = "30m";

export function register(program: Command): void {
  const daemon = addGroup(program, "daemon", {
    summary: "serve workflows to many agents over HTTP",
    example: "pawl daemon start workflow.yaml",
  });
  const port = wholeNumber(0, 65_535);

  addCommand(daemon, "start [workflows...]", {
    summary: "start a daemon, in the background",
    details:
      "It serves each workflow at /mcp/NAME, the operator API at /api/ and the cockpit at /. Clients need a " +
      "token from `pawl token create`. An edited file is reloaded.",
    arguments: { workflows: "workflow files; without any, it serves only the API and the cockpit" },
    example: "pawl daemon start refunds.yaml release.yaml --port 7295",
  })
    .option("--port <n>", "0 picks a free one (default: the last one used, or 7295, if it is free)", port)
    .option("--host <address>", "the address to listen on", "127.0.0.1")
    .option("--allow-host <name>", "another name that clients reach it by; may be repeated", collectHost)
    .option("--issuer <url>", "also accept the JWTs of this identity provider; needs --audience", issuerUrl)
    .option("--audience <name>", "what a JWT must have as its aud", notEmpty)
    .addOption(viewOption())
    .option("--rate-limit <n>", "requests a minute for each token", wholeNumber(1, 1e9), 60_000)
    .addOption(
      new Option("--idle <duration>", "how long an unused MCP session lasts")
        .argParser(positiveDurationMs)
        .default(positiveDurationMs(DEFAULT_IDLE), DEFAULT_IDLE),
    )
    .option("--foreground", "stay in this terminal, as a service manager needs")
    .action(start);
  addCommand(daemon, "status", {
    summary: "say where the daemon is, or exit with 1 if there is none",
    example: "pawl daemon status",
  })
    .option("--port <n>", "of several replicas, the one on this port", port)
    .action(status);
  addCommand(daemon, "stop", { summary: "finish the writes under way, and stop", example: "pawl daemon stop" })
    .option("--port <n>", "of several replicas, only the one on this port", port)
    .action(stop);
}

/** Anything more than a name would match no request, and the client would only be told 403. */
function collectHost(name: string, earlier?: string[]): string[] {
  if (isIP(name) || /^[\w.-]+$/.test(name)) return collect(name, earlier);
  throw new InvalidArgumentError("Give only the name or the address, such as pawl.example.com. Any port is allowed.");
}

function issuerUrl(url: string): string {
  if (isSecureUrl(url) && !/[?#@]/.test(url)) return url;
  throw new InvalidArgumentError("Give the issuer as its JWTs have it. It must use HTTPS, unless it is on loopback.");
}

async function start(workflows: string[], options: StartOptions): Promise<void> {
  const { ledger, port, host, allowHost = [], tools, rateLimit, issuer, audience } = options;
  // An empty address would mean every address.
  if (!host) throw new PawlError("invalid_input", "--host is empty.", { hint: "Give an address, or leave it out." });
  if ((issuer === undefined) !== (audience === undefined)) {
    const hint = "The audience keeps out the JWTs that the same issuer made for other services.";
    throw new PawlError("invalid_input", "--issuer and --audience go together.", { hint });
  }
  if (options.foreground) return serve(workflows, options);

  const idle = formatDuration(options.idle);
  const flags = Object.entries({
    port,
    host,
    "allow-host": allowHost,
    issuer,
    audience,
    tools,
    "rate-limit": rateLimit,
    idle,
  }).flatMap(([flag, values = []]) => [values].flat().map((value) => `--${flag}=${value}`));
  show(await launchDaemon(ledger, [...flags, "--", ...workflows]), options);
}

async function serve(workflows: string[], options: StartOptions): Promise<void> {
  const [{ runDaemon }, { localOperator }] = await Promise.all([
    import("../../daemon/daemon.js"),
    import("../operating/connection.js"),
  ]);
  limitHeapGrowth();
  const signal = stopSignal();
  reserveStdout();
  try {
    await runDaemon({
      workflows,
      idleMs: options.idle,
      ledger: options.ledger,
      host: options.host,
      port: options.port,
      allowedHosts: options.allowHost ?? [],
      issuer: options.issuer && options.audience ? { url: options.issuer, audience: options.audience } : undefined,
      view: options.tools,
      requestsPerMinute: options.rateLimit,
      localActor: localOperator(),
      signal,
      onServing(serving) {
        show(serving, options);
        void tellLauncher(serving);
      },
    });
  } catch (error) {
    if (error instanceof PawlError) await tellLauncher(error);
    throw error;
  }
}

async function status(options: Options): Promise<void> {
  const [first, ...replicas] = await findChosen(options);
  if (!first) {
    const hint = "Start one with `pawl daemon start WORKFLOW`.";
    throw new PawlError("refused", "No daemon is running for this ledger.", { hint });
  }
  if (options.json) return printJson(replicas.length ? { ...first, replicas } : first);
  for (const daemon of [first, ...replicas]) show(daemon, options);
}

async function stop(options: Options): Promise<void> {
  const daemons = await findChosen(options);
  await Promise.all(daemons.map((daemon) => stopDaemon(daemon).then(() => waitForExit(daemon.pid))));
  if (options.json) return printJson({ ...daemons[0], stopped: daemons.length });
  for (const { pid, url } of daemons) print(`Stopped the daemon at ${url} (process ${pid}).`);
  if (!daemons.length) print("No daemon is running for this ledger.");
}

async function findChosen({ ledger, port }: Options): Promise<DaemonStatus[]> {
  return (await findDaemons(ledger)).filter(({ url }) => port === undefined || url.endsWith(`:${port}`));
}

/** The wait is short, since a process that nobody reaps seems to live for ever. */
async function waitForExit(pid: number): Promise<void> {
  for (let looks = 0; looks < 30 && isRunning(pid); looks++) await delay(10);
}

function show(daemon: DaemonStatus, { json }: CommonOptions): void {
  if (json) {
    printJson(daemon);
    return;
  }
  print(`The daemon is serving at ${paint("cyan", daemon.url)} (process ${daemon.pid}).`);
  printTable(daemon.workflows.map(({ url, path }) => [`  ${url}`, paint("dim", printable(path))]));
  for (const { name, fault, withheld = [], warnings = [] } of daemon.workflows) {
    for (const warning of warnings) print(`${paint("yellow", `Warning for ${name}:`)} ${printable(warning)}`);
    if (withheld.length > 0) print(paint("yellow", `Withheld from ${name} until the next pawl lock:`));
    for (const reason of withheld) print(`  ${printable(reason)}`);
    if (fault)
      print(`${paint("yellow", `The last edit of ${name} is not served:`)}\n${printable(fault, { lines: true })}`);
  }
}
