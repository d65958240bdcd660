import { type Approval, isAddressedTo, isCallerOf, unknownApproval } from "../../states/index.js";
import type { RunRegistry } from "../run-registry.js";
import { currentRuns } from "../run-views.js";
import type { Sender } from "../sender.js";
import type { Closure, Inbox } from "../types.js";
import { closureOf } from "./closures.js";
import { type Item, nameItem } from "./items.js";
import { runOfApproval } from "./races.js";
import { approvalsOf, doubtsOf, freezeOf, handoffsOf } from "./waiting.js";

/** An approver sees only the approvals that are theirs to decide. */
export async function readInbox(registry: RunRegistry, { role, identity }: Sender): Promise<Inbox> {
  const inbox: Inbox = { approvals: [], handoffs: [], doubts: [], frozen: [] };
  const isTheirs = (approval: Approval) => isAddressedTo(approval, identity) && !isCallerOf(approval, identity);
  for await (const stored of currentRuns(registry, { needsPerson: true })) {
    if (role === "approver") {
      inbox.approvals.push(...approvalsOf(stored, isTheirs).map((approval) => ({ ...approval, mayReveal: false })));
      continue;
    }
    inbox.approvals.push(...approvalsOf(stored));
    inbox.doubts.push(...(await doubtsOf(registry, stored)));
    inbox.handoffs.push(...(await handoffsOf(registry, stored)));
    const freeze = await freezeOf(registry, stored);
    if (freeze) inbox.frozen.push(freeze);
  }
  return inbox;
}

/** An approver may ask only about the approvals that were addressed to them. */
export async function readClosure(
  registry: RunRegistry,
  item: Item,
  { role, identity }: Sender,
): Promise<Closure | null> {
  const approver = role === "approver" ? identity : undefined;
  if (approver && item.kind !== "approval") throw unknownApproval(nameItem(item));
  const stored = await (item.kind === "approval"
    ? runOfApproval(registry, item.id, approver)
    : registry.current(item.run));
  return (await closureOf(registry, stored, item)) ?? null;
}
