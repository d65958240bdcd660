import { once } from "node:events";
import { type App, openApp } from "../app/open-app.js";
import { stopSignal } from "../common/stop-signal.js";
import { openLedger } from "../ledger/index.js";
import type { Workflow } from "../workflow/index.js";
import { reserveStdout } from "./output.js";

/**
 * Runs `work` with the workflow's tools and the ledger, and closes both after it. A signal ends the wait for `work`,
 * which then counts as undefined; the writes that were sent are finished and recorded all the same.
 */
export async function hosting<Result>(
  workflow: Workflow,
  ledgerLocation: string | undefined,
  work: (app: App) => Promise<Result>,
): Promise<Result | undefined> {
  if (workflow.module !== undefined) reserveStdout();
  const stopped = once(stopSignal(), "abort").then(() => undefined);

  const ledger = await openLedger(ledgerLocation);
  try {
    const app = await openApp({ workflow, ledger });
    try {
      return await Promise.race([work(app), stopped]);
    } finally {
      await app.runs.close();
    }
  } finally {
    await ledger.close();
  }
}
