import { openLedger } from "../support/library.js";

async function inLedger({ box }, read) {
  const ledger = await openLedger(box.ledgerPath);
  return read(ledger).finally(() => ledger.close());
}

/** The events of a client's run, each with its data spread out. */
export async function eventsOf(agent) {
  const { run } = await agent.status();
  const events = await inLedger(agent, (ledger) => ledger.eventsAfter(run, 0));
  return events.map(({ type, data }) => ({ type, ...data }));
}

export async function revisionOf(agent, run) {
  return (await inLedger(agent, (ledger) => ledger.head(run))).revision;
}
