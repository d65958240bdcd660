import { anonymous, type Caller } from "../../common/identity.js";
import type { StoredRun } from "../../ledger/index.js";
import { hasHiddenParts, runOf } from "../../runs/index.js";
import { type Approval, callerOf, callOf, offer, resultReads, unansweredWrites } from "../../states/index.js";
import { findEvent, isoTime } from "../events.js";
import { maskedSnapshot } from "../masked-snapshot.js";
import { orUndefined, type RunRegistry } from "../run-registry.js";
import type { Freeze, Handoff, OfRun, OperatorTool, PendingApproval, WriteInDoubt } from "../types.js";
import { explainHandoffs } from "./handoffs.js";
import { nameItem } from "./items.js";

/** A run of ledger format 1 holds no owner until it is next used, and the ledger has only their id. */
export function callerOfStored(stored: StoredRun): Caller {
  return callerOf({ owner: runOf(stored).owner ?? anonymous(stored.owner) });
}

function ofRun({ id, name, workflow }: StoredRun): OfRun {
  return { run: id, runName: name ?? null, workflow };
}

export function approvalsOf(stored: StoredRun, isShown = (_: Approval) => true): PendingApproval[] {
  const pending = runOf(stored).approvals.filter((approval) => approval.status === "pending" && isShown(approval));
  return pending.map((approval) => approvalOf(stored, approval));
}

export function approvalOf(stored: StoredRun, approval: Approval): PendingApproval {
  const { id, tool, use = null, arguments: args, edits, by, message = null, expiresAt } = approval;
  const hidden = hasHiddenParts(approval);
  const { signers: { from = null, count = null } = {}, signedBy = [] } = approval;
  const owner = callerOfStored(stored);
  const people = { by, from, count, signedBy, caller: owner.name ?? owner.id };
  return {
    id,
    item: nameItem({ kind: "approval", id }),
    ...ofRun(stored),
    tool,
    use,
    arguments: args,
    edits,
    ...people,
    message,
    hidden,
    mayReveal: true,
    expiresAt: isoTime(expiresAt),
  };
}

export async function doubtsOf(registry: RunRegistry, stored: StoredRun): Promise<WriteInDoubt[]> {
  const workflow = await orUndefined(registry.workflow(stored.workflowDigest));
  const doubts = unansweredWrites(runOf(stored)).filter(({ inDoubt }) => inDoubt);
  return doubts.map(({ id, job, use, arguments: args, send: { sentAt, verdict } }) => ({
    id,
    item: nameItem({ kind: "doubt", run: stored.id, id }),
    ...ofRun(stored),
    tool: job.tool,
    use,
    arguments: args,
    sentAt: sentAt === undefined ? null : isoTime(sentAt),
    reason: verdict?.message ?? null,
    reads: workflow ? resultReads(workflow, callOf(workflow, job)) : [],
  }));
}

export async function handoffsOf(registry: RunRegistry, stored: StoredRun): Promise<Handoff[]> {
  const handoffs = stored.status === "waiting" ? await explainHandoffs(registry, stored) : [];
  const tools = handoffs.length ? await operatorToolsOf(registry, stored) : [];
  return handoffs.map((handoff) => ({ ...ofRun(stored), ...handoff, tools }));
}

export async function freezeOf({ ledger }: RunRegistry, stored: StoredRun): Promise<Freeze | null> {
  if (stored.status !== "frozen") return null;
  const event = await findEvent(ledger, stored.id, { types: ["frozen"], newestFirst: true, before: stored.step + 1 });
  const item = nameItem({ kind: "freeze", run: stored.id, step: event?.step ?? stored.step });
  return { item, ...ofRun(stored), reason: runOf(stored).frozen ?? "" };
}

/** None when the run is sealed and the key is not at hand, since none could be called then. */
export async function operatorToolsOf(registry: RunRegistry, stored: StoredRun): Promise<OperatorTool[]> {
  const verbatim = await orUndefined(registry.ledger.loadRun(stored.id));
  const workflow = verbatim && (await orUndefined(registry.workflow(verbatim.workflowDigest)));
  if (!verbatim || !workflow) return [];
  const snapshot = maskedSnapshot(workflow, runOf(verbatim), runOf(stored), registry.clock.now());
  return offer(snapshot, "operator").map(({ name, description, inputSchema }) => ({ name, description, inputSchema }));
}
