import { PawlError } from "../common/errors.js";

/** Column types, and the clauses that only one database has. */
export interface SchemaWords {
  readonly serial: string;
  readonly integer: string;
  readonly time: string;
  /** Text that sorts by its bytes. */
  readonly id: string;
  readonly clustered: string;
}

/** Migration N is at index N - 1. Add to the end, and never edit one that was released. */
export const MIGRATIONS: readonly ((words: SchemaWords) => string)[] = [
  ({ serial, integer, time, id, clustered }) => `
    CREATE TABLE ledger (key_check TEXT, position_floor ${integer} NOT NULL);
    INSERT INTO ledger VALUES (NULL, 0);

    CREATE TABLE runs (
      number ${serial} PRIMARY KEY,
      id ${id} NOT NULL,
      workflow TEXT NOT NULL,
      name TEXT,
      owner TEXT NOT NULL,
      created_at ${time} NOT NULL,
      status TEXT NOT NULL,
      finished INTEGER NOT NULL,
      needs_person INTEGER NOT NULL,
      workflow_digest TEXT NOT NULL,
      workflow_path TEXT,
      body TEXT NOT NULL,
      sealed TEXT
    );
    CREATE UNIQUE INDEX runs_by_id ON runs (id);
    CREATE INDEX runs_by_workflow ON runs (workflow, number);
    CREATE INDEX runs_by_status ON runs (status, number);
    CREATE INDEX runs_by_workflow_status ON runs (workflow, status, number);
    CREATE INDEX runs_by_name ON runs (name, number) WHERE name IS NOT NULL;
    CREATE INDEX runs_by_workflow_name ON runs (workflow, name, number) WHERE name IS NOT NULL;
    CREATE INDEX runs_by_start ON runs (workflow, owner, created_at);
    CREATE INDEX runs_needing_person ON runs (number) WHERE needs_person = 1;

    -- What changes with most commits. It is apart from runs, so that a commit rewrites one short row.
    CREATE TABLE heads (
      run_id ${id} PRIMARY KEY,
      workflow_name TEXT NOT NULL,
      revision ${integer} NOT NULL,
      step ${integer} NOT NULL,
      updated_at ${time} NOT NULL,
      wake_at ${time},
      lease_holder TEXT,
      lease_expires_at ${time},
      open_writes TEXT,
      patch_room ${integer},
      hash TEXT NOT NULL,
      origin_hash TEXT NOT NULL,
      listing_hash TEXT NOT NULL,
      body_hash TEXT NOT NULL,
      signature TEXT NOT NULL,
      secrets TEXT
    ) ${clustered};
    CREATE INDEX heads_waking ON heads (wake_at) WHERE wake_at IS NOT NULL;
    CREATE INDEX heads_waking_by_workflow ON heads (workflow_name, wake_at) WHERE wake_at IS NOT NULL;
    CREATE INDEX heads_busy ON heads (workflow_name) WHERE lease_holder IS NOT NULL OR open_writes IS NOT NULL;

    CREATE TABLE patches (
      run_id ${id} NOT NULL,
      revision ${integer} NOT NULL,
      patch TEXT NOT NULL,
      PRIMARY KEY (run_id, revision)
    );

    CREATE TABLE events (
      position ${integer} PRIMARY KEY,
      run_id ${id} NOT NULL,
      step ${integer} NOT NULL,
      version INTEGER NOT NULL,
      type TEXT NOT NULL,
      time ${time} NOT NULL,
      actor TEXT NOT NULL,
      hash TEXT NOT NULL,
      data TEXT NOT NULL,
      sealed TEXT
    );
    CREATE UNIQUE INDEX events_by_run ON events (run_id, step);

    CREATE TABLE workflows (digest ${id} PRIMARY KEY, name TEXT NOT NULL, definition TEXT NOT NULL, sealed TEXT);
    -- Every version that a run was ever under, since its history is read by them.
    CREATE TABLE workflow_uses (run_id ${id} NOT NULL, digest ${id} NOT NULL, PRIMARY KEY (run_id, digest)) ${clustered};
    CREATE INDEX workflow_uses_by_digest ON workflow_uses (digest);

    CREATE TABLE tokens (
      id ${id} PRIMARY KEY,
      hash TEXT NOT NULL UNIQUE,
      role TEXT NOT NULL,
      workflow TEXT,
      run TEXT,
      created_at ${time} NOT NULL
    );`,
  // The values of large variables, which events refer to. See versions.ts.
  ({ integer, id }) => `
    CREATE TABLE versions (
      run_id ${id} NOT NULL,
      name ${id} NOT NULL,
      series ${integer} NOT NULL,
      number ${integer} NOT NULL,
      patch TEXT NOT NULL,
      PRIMARY KEY (run_id, name, series, number)
    );`,
  // How a run finds the same write in its caller's other runs.
  ({ time }) => `
    ALTER TABLE heads ADD COLUMN shared_writes TEXT;
    ALTER TABLE heads ADD COLUMN shared_until ${time};
    CREATE INDEX heads_sharing ON heads (workflow_name, shared_until) WHERE shared_until IS NOT NULL;`,
  // OAuth logins to hosted servers. See logins.ts.
  ({ time, id }) => `
    CREATE TABLE logins (
      id ${id} PRIMARY KEY,
      workflow TEXT NOT NULL,
      server TEXT NOT NULL,
      sealed TEXT NOT NULL,
      leased_until ${time} NOT NULL
    );`,
  // Who a token's bearer is. `groups_held` and `claims` are JSON.
  ({ time }) => `
    ALTER TABLE tokens ADD COLUMN name TEXT;
    ALTER TABLE tokens ADD COLUMN groups_held TEXT NOT NULL DEFAULT '[]';
    ALTER TABLE tokens ADD COLUMN claims TEXT NOT NULL DEFAULT '{}';
    ALTER TABLE tokens ADD COLUMN expires_at ${time};`,
  // Quotas, in quotas/. Sums are decimals as text. No row belongs to a run, so pruning runs refills nothing.
  ({ integer, time, id, clustered }) => `
    CREATE TABLE quotas (
      workflow ${id} NOT NULL,
      rule ${id} NOT NULL,
      max TEXT,
      within_ms ${time},
      PRIMARY KEY (workflow, rule)
    );
    CREATE TABLE quota_accounts (
      id ${id} PRIMARY KEY,
      workflow ${id} NOT NULL,
      rule ${id} NOT NULL,
      label TEXT NOT NULL,
      count ${integer} NOT NULL,
      total TEXT NOT NULL,
      last_time ${time} NOT NULL
    ) ${clustered};
    CREATE INDEX quota_accounts_by_rule ON quota_accounts (workflow, rule);
    CREATE TABLE spends (
      account ${id} NOT NULL,
      number ${integer} NOT NULL,
      time ${time} NOT NULL,
      source ${id} NOT NULL,
      amount TEXT NOT NULL,
      subtotal TEXT NOT NULL,
      refunded INTEGER NOT NULL,
      PRIMARY KEY (account, number)
    ) ${clustered};
    -- Partial, or PostgreSQL would also use it to find a spend by its number, and walk the whole account.
    CREATE INDEX spends_by_time ON spends (account, time, number) WHERE time >= 0;
    CREATE UNIQUE INDEX spends_by_source ON spends (source, account);`,
  // The marks of each conversation that has any. See conversations.ts.
  ({ id, clustered }) => `
    CREATE TABLE conversations (id ${id} PRIMARY KEY, marks TEXT NOT NULL) ${clustered};`,
  // The search index, which starts empty and can always be built again from the events. See search/blocks.ts.
  ({ integer, time }) => `
    CREATE TABLE search_blocks (
      number ${integer} PRIMARY KEY,
      first_time ${time} NOT NULL,
      last_time ${time} NOT NULL,
      terms TEXT NOT NULL,
      postings TEXT NOT NULL
    );`,
  // The index has terms by which refusals are counted, so the blocks without them are built again.
  () => "DELETE FROM search_blocks;",
  // Who started a run, for the list of runs. A JWT's caller has another id than `owner`, which is all that
  // earlier runs have.
  () => `
    ALTER TABLE runs ADD COLUMN caller_id TEXT;
    ALTER TABLE runs ADD COLUMN caller_name TEXT;
    CREATE INDEX runs_by_caller_id ON runs (coalesce(caller_id, owner), number);
    CREATE INDEX runs_by_caller_name ON runs (caller_name, number) WHERE caller_name IS NOT NULL;`,
];

export function refuseNewer(version: number, location: string): void {
  if (version <= MIGRATIONS.length) return;
  const message = `The ledger at ${location} is from a newer pawl: its format is ${version}, and this one reads up to ${MIGRATIONS.length}.`;
  throw new PawlError("ledger_too_new", message, { hint: "Upgrade pawl, or choose another ledger with --ledger." });
}

/** What opening a ledger may do to it. Without the right that it would take, opening fails. */
export interface Rights {
  readonly create: boolean;
  readonly migrate: boolean;
}

export function refuseOlder(version: number, location: string): void {
  if (version >= MIGRATIONS.length) return;
  throw new PawlError("invalid_input", `The ledger at ${location} is in an older format, and was left as it is.`);
}

export function noLedgerAt(location: string): PawlError {
  return new PawlError("invalid_input", `There is no ledger at ${location}.`, {
    hint: "Check --ledger and PAWL_LEDGER. A ledger is created when a workflow is first served or called.",
  });
}

export function notALedger(location: string): PawlError {
  return new PawlError("invalid_input", `${location} is not a pawl ledger, and was left as it is.`, {
    hint: "Give --ledger or PAWL_LEDGER an existing ledger, or a place where a new one can be created.",
  });
}
