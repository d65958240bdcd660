import type { Handoff, Inbox, OfRun, PendingApproval, WriteInDoubt } from "../operator/client.js";

/** One thing that waits for a person. `key` stays with it wherever it moves in the list. */
export type InboxItem = { readonly key: string } & (
  | ({ readonly kind: "approval" } & PendingApproval)
  | ({ readonly kind: "in doubt" } & WriteInDoubt)
  | ({ readonly kind: "handoff" } & Handoff)
  | ({ readonly kind: "frozen"; readonly reason: string } & OfRun)
);

export function waitingIn({ approvals, doubts, handoffs, frozen }: Inbox): InboxItem[] {
  return [
    ...approvals.map((each): InboxItem => ({ ...each, kind: "approval", key: each.id })),
    ...doubts.map((each): InboxItem => ({ ...each, kind: "in doubt", key: `${each.run} doubt ${each.id}` })),
    ...handoffs.map((each): InboxItem => ({ ...each, kind: "handoff", key: `${each.run} handoff ${each.state}` })),
    ...frozen.map((each): InboxItem => ({ ...each, kind: "frozen", key: `${each.run} frozen` })),
  ];
}
