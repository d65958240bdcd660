import { spawn } from "node:child_process";
import { constants } from "node:os";
import { delimiter, join } from "node:path";
import { quoteForShell } from "../../common/shell-words.js";
import type { ShellServer } from "../../workflow/model.js";
import type { CommandArguments } from "../../workflow/shell.js";
import { Output } from "./output.js";

const INHERITED = ["PATH", "HOME", "USER", "LOGNAME", "LANG", "LC_ALL", "TZ"];
const CACHES = [
  ...["XDG_CACHE_HOME", "npm_config_cache", "YARN_CACHE_FOLDER", "BUN_INSTALL_CACHE_DIR"],
  ...["PIP_CACHE_DIR", "UV_CACHE_DIR", "RUFF_CACHE_DIR", "MYPY_CACHE_DIR", "GOCACHE"],
];
const LOOPBACK = /^(localhost|127\.[\d.]+|\[::1\])(:\d+)?$/i;
/** The runtime starts its relay to the proxy on this port, and does not wait for it. */
const AWAIT_RELAY = "until (: </dev/tcp/127.0.0.1/3128) 2>/dev/null; do sleep 0.01; done";

/** The script that starts a command inside the sandbox. Only there do the command's text and environment come in. */
export function startScript({ command, network = [] }: CommandArguments, server: ShellServer, temporary: string) {
  const hasNetwork = network.length > 0;
  // The sandbox has a loopback of its own, so the machine's is reached through the proxy like any other host.
  const direct = network.some((host) => LOOPBACK.test(host)) ? "" : "localhost,127.0.0.1,::1";
  const environment = {
    ...Object.fromEntries(INHERITED.flatMap((name) => (process.env[name] ? [[name, process.env[name]]] : []))),
    ...Object.fromEntries(CACHES.map((name) => [name, join(temporary, "cache", name.toLowerCase())])),
    ...(hasNetwork && { NO_PROXY: direct, no_proxy: direct, NODE_USE_ENV_PROXY: "1" }),
    TMPDIR: temporary,
    TERM: "dumb",
    npm_config_update_notifier: "false",
    ...server.env,
  };
  const words = typeof command === "string" ? ["bash", "-c", "--", command] : command;
  return [
    ...(hasNetwork && process.platform === "linux" ? [AWAIT_RELAY] : []),
    `cd ${quoteForShell(server.cwd)} || exit`,
    `export ${Object.entries(environment)
      .map(([name, value]) => quoteForShell(`${name}=${value}`))
      .join(" ")}`,
    // This tells a command's failure from the sandbox's. It fails if Pawl has given up on the command meanwhile.
    "printf . >&3 || exit",
    `exec -- ${words.map(quoteForShell).join(" ")} 3>&-`,
  ].join("\n");
}

/** A confined command under way, with all that it starts. */
export class Command {
  readonly stdout = new Output();
  readonly stderr = new Output();
  /** Resolves when nothing of it is left. As in a shell, an end by a signal is 128 plus the signal's number. */
  readonly exitCode: Promise<number>;
  readonly kill: () => void;
  /** False if the sandbox itself failed, in which case `stderr` says why. */
  hasStarted = false;

  /** `line` is what `Sandbox.wrap` gave. */
  constructor(line: string, programFolders: readonly string[]) {
    // Node's pipes are sockets, which `> /dev/stderr` can't open. The `exec` makes the sandbox die with this process.
    const script = `exec > >(exec cat) 2> >(exec cat >&2); exec ${line}`;
    const child = spawn("bash", ["--norc", "-c", script], {
      cwd: "/",
      env: { PATH: programFolders.join(delimiter) },
      stdio: ["ignore", "pipe", "pipe", "pipe"],
      detached: true,
    });
    const started = child.stdio[3];
    started?.on("data", () => (this.hasStarted = true));
    child.stdout?.setEncoding("utf8").on("data", (text: string) => this.stdout.add(text));
    child.stderr?.setEncoding("utf8").on("data", (text: string) => this.stderr.add(text));

    let isOver = false;
    this.kill = () => {
      started?.destroy();
      try {
        if (child.pid !== undefined && !isOver) process.kill(-child.pid, "SIGKILL");
      } catch {
        // It has ended by itself.
      }
    };
    // Linux ends the sandbox's processes together. On macOS those that are left get a moment to pass their output on.
    if (process.platform === "darwin") child.on("exit", () => setTimeout(this.kill, 100));
    this.exitCode = new Promise((resolve, reject) => {
      child.on("error", reject).on("close", (code, signal) => {
        isOver = true;
        resolve(code ?? 128 + constants.signals[signal ?? "SIGKILL"]);
      });
    });
  }
}
