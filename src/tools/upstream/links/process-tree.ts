import { type ChildProcessWithoutNullStreams, spawnSync } from "node:child_process";
import { setTimeout as delay } from "node:timers/promises";
import spawn from "cross-spawn";
import type { StdioServer } from "../../../workflow/model.js";
import { serverEnvironment } from "./environment.js";

const IS_WINDOWS = process.platform === "win32";
/** How long a server has to heed the end of its input, and then SIGTERM. These are real time, whatever the clock. */
const GRACE_MS = 1000;
const POLL_MS = 10;

const living = new Set<ProcessTree>();
process.on("exit", () => {
  for (const tree of living) tree.signal("SIGKILL");
});

/** A server's process together with all that it starts, as `npx` starts a shell that starts the server. */
export class ProcessTree {
  readonly child: ChildProcessWithoutNullStreams;
  #stopping: Promise<void> | undefined;

  constructor({ command, args, env, cwd }: StdioServer) {
    this.child = spawn(command, args, {
      cwd,
      env: serverEnvironment(env),
      // On POSIX this makes a process group, which one signal reaches whole.
      detached: !IS_WINDOWS,
      windowsHide: true,
    }) as ChildProcessWithoutNullStreams;
    living.add(this);
  }

  get hasExited(): boolean {
    return this.child.pid === undefined || this.child.exitCode !== null || this.child.signalCode !== null;
  }

  stop(): Promise<void> {
    this.#stopping ??= this.#escalate();
    return this.#stopping;
  }

  /** Returns whether any process was there to take the signal. Signal 0 only asks. */
  signal(signal: "SIGTERM" | "SIGKILL" | 0): boolean {
    const { pid } = this.child;
    if (pid === undefined) return false;
    if (IS_WINDOWS) {
      if (this.hasExited) return false;
      if (signal !== 0) spawnSync("taskkill", ["/pid", String(pid), "/T", "/F"], { windowsHide: true });
      return true;
    }
    try {
      return process.kill(-pid, signal);
    } catch {
      return false;
    }
  }

  async #escalate(): Promise<void> {
    // Windows finds children through their parent, so there the parent must not be let go first.
    if (!IS_WINDOWS) {
      this.child.stdin.end();
      await withinGrace(() => this.hasExited);
    }
    const isGone = () => !this.signal(0);
    if (this.signal("SIGTERM") && !(await withinGrace(isGone))) this.signal("SIGKILL");
    await withinGrace(() => this.hasExited);
    living.delete(this);
  }
}

/** Waits until `isDone` or the end of the grace period, and returns whether it was done. */
export async function withinGrace(isDone: () => boolean): Promise<boolean> {
  const deadline = performance.now() + GRACE_MS;
  while (!isDone() && performance.now() < deadline) await delay(POLL_MS);
  return isDone();
}
