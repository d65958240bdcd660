import { openLedger } from "../../src/ledger/index.js";
import { createRedactor } from "../../src/redact/index.js";

const EVENTS_PER_COMMIT = 1000;

/** Records a run's first call again and again, which is far quicker than making it. */
export async function lengthen(ledgerPath: string, name: string, count: number, env = process.env): Promise<void> {
  const ledger = await openLedger(ledgerPath, { env });
  const redactor = createRedactor({ fingerprint: ledger.fingerprint });
  const [run] = await ledger.listRuns({ name });
  const [call] = await ledger.eventsAfter(run?.id ?? "", 0, { types: ["call"] });
  if (!run || !call) throw new Error(`The run ${name} has made no call.`);
  const events = Array.from({ length: EVENTS_PER_COMMIT }, () => call);
  for (let added = 0; added < count; added += events.length) {
    await ledger.commit({ runId: run.id, expectedRevision: run.revision, events, sync: false, redactor });
  }
  await ledger.close();
}
