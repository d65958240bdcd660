import { isAbsolute } from "node:path";
import type { LoginStore } from "../common/logins.js";
import { type Ledger, openLedger, resolveLocation } from "../ledger/index.js";
import type { Accounts } from "../tools/index.js";
import type { Workflow } from "../workflow/index.js";

/** The logins of a workflow's servers are kept in the ledger that serves it. */
export function accountsIn(
  ledger: Pick<Ledger, "location" | "logins">,
  workflow: Workflow,
  addCredential: (text: string) => void,
): Accounts {
  // A database's URL is not shown, since it would not work without its password.
  const isShown = isAbsolute(ledger.location) && ledger.location !== resolveLocation(undefined, {});
  return { workflow, store: ledger.logins, ledgerPath: isShown ? ledger.location : undefined, addCredential };
}

const NO_LOGINS: LoginStore = {
  load: async () => undefined,
  save: () => Promise.reject(new Error("There is no ledger to keep a login in.")),
  lease: async () => false,
  replace: async () => {},
  forget: async () => false,
  watch: () => () => {},
};

/**
 * Lends accounts to a command that otherwise needs no ledger. Where none can be opened as it is, nobody is signed in.
 * A migration would lock out the older Pawl that may still be serving from it.
 */
export async function withAccounts<Result>(
  location: string | undefined,
  workflow: Workflow,
  addCredential: (text: string) => void,
  use: (accounts: Accounts) => Promise<Result>,
): Promise<Result> {
  const ledger = await openLedger(location, { create: false, migrate: false }).catch(() => undefined);
  try {
    return await use(
      accountsIn(ledger ?? { location: resolveLocation(location), logins: NO_LOGINS }, workflow, addCredential),
    );
  } finally {
    await ledger?.close();
  }
}
