import { inLedger, storedEvents } from "../support/library.js";

/** The events of a client's run, each with its data spread out. */
export async function eventsOf(agent) {
  return storedEvents(agent.box, (await agent.status()).run);
}

export async function revisionOf({ box }, run) {
  return (await inLedger(box, (ledger) => ledger.head(run))).revision;
}
