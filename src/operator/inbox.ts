import type { StoredRun } from "../ledger/index.js";
import { runOf } from "../runs/index.js";
import { type Approval, handoffs, isAddressedTo, isCallerOf } from "../states/index.js";
import { isoTime } from "./events.js";
import { orUndefined, type RunRegistry } from "./run-registry.js";
import { approvalsOf, currentRuns, doubtsOf, ofRun, operatorToolsOf } from "./run-views.js";
import type { Sender } from "./sender.js";
import type { Handoff, Inbox } from "./types.js";

/** An approver sees only the approvals that are theirs to decide. */
export async function readInbox(registry: RunRegistry, { role, identity }: Sender): Promise<Inbox> {
  const inbox: Inbox = { approvals: [], handoffs: [], doubts: [], frozen: [] };
  const isTheirs = (approval: Approval) => isAddressedTo(approval, identity) && !isCallerOf(approval, identity);
  for await (const stored of currentRuns(registry, { needsPerson: true })) {
    inbox.approvals.push(...approvalsOf(stored, role === "approver" ? isTheirs : undefined));
    if (role === "approver") continue;
    inbox.doubts.push(...doubtsOf(stored));
    if (stored.status === "waiting") inbox.handoffs.push(...(await handoffsOf(registry, stored)));
    if (stored.status === "frozen") inbox.frozen.push({ ...ofRun(stored), reason: runOf(stored).frozen ?? "" });
  }
  return inbox;
}

async function handoffsOf(registry: RunRegistry, stored: StoredRun): Promise<Handoff[]> {
  const run = runOf(stored);
  const workflow = await orUndefined(registry.workflow(stored.workflowDigest));
  const visits = workflow ? handoffs(workflow, run) : [];
  const tools = visits.length ? await operatorToolsOf(registry, stored) : [];
  return visits.map(({ state, enteredAt }) => ({
    ...ofRun(stored),
    state,
    since: isoTime(enteredAt),
    goal: run.goal,
    tools,
  }));
}
