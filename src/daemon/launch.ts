import { spawn } from "node:child_process";
import { closeSync, openSync } from "node:fs";
import { type ErrorCode, PawlError } from "../common/errors.js";
import { resolveLocation } from "../ledger/location.js";
import { type Diagnostic, WorkflowError } from "../workflow/index.js";
import type { DaemonStatus } from "./control.js";
import { logOf, makeFolderOf } from "./files.js";

type Report =
  | { readonly serving: DaemonStatus }
  | { readonly failure: { code: ErrorCode; message: string; hint?: string; diagnostics?: Diagnostic[] } };

/** Runs `pawl daemon start --foreground ARGS` in the background. Resolves once it serves, or rejects with its error. */
export function launchDaemon(ledger: string | undefined, args: readonly string[]): Promise<DaemonStatus> {
  const logPath = logOf(ledger);
  makeFolderOf(logPath);
  const log = openSync(logPath, "a", 0o600);
  const child = spawn(process.execPath, [process.argv[1] ?? "", "daemon", "start", "--foreground", ...args], {
    // A URL may hold a password, and any user can read a command line.
    env: { ...process.env, PAWL_LEDGER: resolveLocation(ledger) },
    stdio: ["ignore", log, log, "ipc"],
    detached: true,
    windowsHide: true,
  });
  closeSync(log);

  return new Promise((resolve, reject) => {
    child.once("error", reject);
    child.once("close", (code, signal) => {
      const message = `The daemon ended before it was serving (${signal ?? `exit code ${code}`}).`;
      reject(new PawlError("refused", message, { hint: `The cause is at the end of ${logPath}.` }));
    });
    child.once("message", (report: Report) => {
      if (child.connected) child.disconnect();
      child.unref();
      if ("serving" in report) return resolve(report.serving);
      const { code, message, hint, diagnostics } = report.failure;
      reject(diagnostics ? new WorkflowError(message, diagnostics) : new PawlError(code, message, { hint }));
    });
  });
}

/** Tells `launchDaemon` how the start went, if that is who started this process. */
export function tellLauncher(outcome: DaemonStatus | PawlError): Promise<void> {
  const report: Report =
    outcome instanceof PawlError ? { failure: { ...outcome, message: outcome.message } } : { serving: outcome };
  return new Promise((resolve) => {
    if (process.connected) process.send?.(report, undefined, undefined, () => resolve());
    else resolve();
  });
}
