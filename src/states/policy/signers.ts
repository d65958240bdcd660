// Who may decide an approval.
import type { Identity } from "../../common/identity.js";
import type { Approval } from "../model/run.js";

/** Whether the approval is put to the groups of this approver. One without `from` is put to every approver. */
export function isAddressedTo({ by, signers }: Pick<Approval, "by" | "signers">, { groups }: Identity): boolean {
  return by === "operator" && (signers?.from?.some((group) => groups.includes(group)) ?? true);
}

export function isCallerOf({ callers = [] }: Approval, { person }: Identity): boolean {
  return person !== undefined && callers.includes(person);
}

/** Why the yes of this sender does not count towards `from` and `count`, as the end of a sentence. */
export function whyNotSigner(approval: Approval, sender: Identity): string | undefined {
  const { signers } = approval;
  if (!signers) return undefined;
  if (sender.person === undefined)
    return "needs a named person, and the local socket or a token without a name is none";
  if (!isAddressedTo(approval, sender)) return `needs someone of ${signers.from?.join(" or ")}`;
  return isCallerOf(approval, sender) ? "needs someone other than its caller" : undefined;
}

/** How many more people must say yes. */
export function signaturesLeft({ signers, signedBy = [] }: Approval): number {
  return (signers?.count ?? 1) - signedBy.length;
}
