import { PawlError } from "../common/errors.js";
import type { Ledger, StoredRun } from "../ledger/index.js";

/** The run with this id, else the newest of this name, else the only one whose id starts so. Its body is masked. */
export async function findRun(ledger: Ledger, reference: string): Promise<StoredRun> {
  const [first, second] = reference ? await ledger.listRuns({ idPrefix: reference, limit: 2 }) : [];
  if (first?.id === reference) return first;
  const [named] = await ledger.listRuns({ name: reference, limit: 1 });
  if (named) return named;
  if (first && !second) return first;

  const [message, hint] = first
    ? [`Several runs have an id that starts with ${reference}.`, "Give more of the id."]
    : [`There is no run ${reference} in ${ledger.location}.`, "`pawl runs` lists the runs."];
  throw new PawlError("unknown_run", message, { hint });
}
