import { hashOrigin } from "./chain.js";
import type { Lease, NewRun, RunRecord } from "./ledger.js";
import type { ListingRow, OriginRow } from "./rows.js";
import { insert, query, type Work } from "./store.js";
import type { Workflows } from "./workflows.js";

/** The body is left for the first revision to fill in. Resolves to the hash of what never changes. */
export function* insertRun(id: string, create: NewRun, run: RunRecord): Work<string> {
  const { workflow, name, owner, caller, createdAt } = create;
  const origin: OriginRow = { id, workflow, name: name ?? null, owner, created_at: createdAt };
  const foundBy = { caller_id: caller?.id ?? null, caller_name: caller?.name ?? null };
  yield* insert("runs", { ...origin, ...foundBy, ...toListing(run), body: "{}" });
  return hashOrigin(origin);
}

export function* saveListing(workflows: Workflows, id: string, run: RunRecord): Work<void> {
  const { status, finished, needs_person, workflow_digest, workflow_path } = toListing(run);
  yield* query(
    "UPDATE runs SET status = ?, finished = ?, needs_person = ?, workflow_digest = ?, workflow_path = ? WHERE id = ?",
    ...[status, finished, needs_person, workflow_digest, workflow_path, id],
  );
  yield* workflows.noteUse(id, workflow_digest);
}

export function toListing(run: RunRecord): ListingRow {
  return {
    status: run.status,
    finished: Number(run.finished),
    needs_person: Number(run.needsPerson),
    workflow_digest: run.workflowDigest,
    workflow_path: run.workflowPath ?? null,
  };
}

export function* renewLeases(runIds: readonly string[], { holder, expiresAt }: Lease): Work<void> {
  // In one order everywhere, so that two renewals cannot deadlock.
  for (const id of runIds.toSorted()) {
    yield* query("UPDATE heads SET lease_expires_at = ? WHERE run_id = ? AND lease_holder = ?", expiresAt, id, holder);
  }
}
