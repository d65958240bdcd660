import { openLedger } from "../support/library.js";

/** The events of a client's run, each with its data spread out. */
export async function eventsOf(agent) {
  const ledger = await openLedger(agent.box.ledgerPath);
  const events = await ledger.eventsAfter((await agent.status()).run, 0).finally(() => ledger.close());
  return events.map(({ type, data }) => ({ type, ...data }));
}
