import { createRequire } from "node:module";

// Node loads the built library itself. Through an `import`, Vitest would transform the whole bundle for each test file.
export const { defineTool, defineWorkflow, loadWorkflow, openLedger, serve } = createRequire(import.meta.url)(
  "../../dist/index.js",
);

/** What `read` finds in a sandbox's ledger, without the cost of starting the command. */
export async function inLedger({ ledgerPath }, read) {
  const ledger = await openLedger(ledgerPath);
  try {
    return await read(ledger);
  } finally {
    await ledger.close();
  }
}

/** The runs in a sandbox's ledger, as the gate keeps them. */
export const storedRuns = (box) => inLedger(box, async (ledger) => (await ledger.listRuns()).map(({ body }) => body));

/** One run's events, each with its data spread out as `pawl log --json` has it. */
export const storedEvents = (box, run) =>
  inLedger(box, async (ledger) => (await ledger.eventsAfter(run, 0)).map(({ type, data }) => ({ type, ...data })));
