import { type Identity, LOCAL } from "../common/identity.js";

/** Who sent a request. Checking that is the host's job. */
export type Sender = {
  /** How the ledger is to name them. */
  readonly actor: string;
  readonly identity: Identity;
  readonly role: "approver" | "operator";
};

/** Whoever reaches the ledger's file or the daemon's socket. They are an operator, and no person in particular. */
export function localSender(actor: string): Sender {
  return { actor, identity: LOCAL, role: "operator" };
}
