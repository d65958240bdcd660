import { setImmediate as yieldToOthers } from "node:timers/promises";
import { anonymous, type Caller } from "../common/identity.js";
import type { RunFilter, StoredRun } from "../ledger/index.js";
import { hasHiddenParts, readHistory, runOf } from "../runs/index.js";
import {
  type Approval,
  callerOf,
  callOf,
  checkpointAt,
  hasWorkDue,
  isUnderWay,
  leavesOf,
  marksOf,
  mergeMarks,
  offer,
  resultReads,
  unansweredWrites,
} from "../states/index.js";
import { findEvent, isoTime } from "./events.js";
import { explainHandoffs } from "./inbox/handoffs.js";
import { nameItem } from "./inbox/items.js";
import { maskedSnapshot } from "./masked-snapshot.js";
import { modelWaitsOf } from "./model-waits.js";
import { orUndefined, type RunRegistry } from "./run-registry.js";
import type {
  Freeze,
  Handoff,
  OfRun,
  OperatorTool,
  PendingApproval,
  RunDetail,
  RunSummary,
  Status,
  WriteInDoubt,
} from "./types.js";

const RUNS_PER_READ = 100;

/** Newest first, with masked bodies, after what was due has been settled. */
export async function* currentRuns(registry: RunRegistry, filter: RunFilter): AsyncGenerator<StoredRun> {
  await registry.settleAll();
  // Pages are read from the newest down, so the runs just after one can't be read in parts.
  if (filter.after !== undefined) return yield* await registry.ledger.listRuns(filter);
  let { before, limit: left = Infinity } = filter;
  while (left > 0) {
    const page = await registry.ledger.listRuns({ ...filter, before, limit: Math.min(left, RUNS_PER_READ) });
    yield* page;
    left = page.length < RUNS_PER_READ ? 0 : left - page.length;
    before = page.at(-1)?.id;
    await yieldToOthers();
  }
}

export async function listRuns(registry: RunRegistry, filter: RunFilter): Promise<RunSummary[]> {
  const summaries: RunSummary[] = [];
  for await (const stored of currentRuns(registry, filter)) summaries.push(await summaryOf(registry, stored));
  return summaries;
}

async function summaryOf(registry: RunRegistry, stored: StoredRun): Promise<RunSummary> {
  const { id, name = null, step } = stored;
  const workflow = await orUndefined(registry.workflow(stored.workflowDigest));
  // A sealed workflow can't be read without the key. The history names the states too, only more slowly.
  const state = workflow
    ? leavesOf(workflow, runOf(stored))
    : checkpointAt(await readHistory(registry.ledger, id, { verbatim: false }), step).state;
  const times = { createdAt: isoTime(stored.createdAt), updatedAt: isoTime(stored.updatedAt) };
  const { id: callerId, name: callerName } = callerOfStored(stored);
  const caller = { id: callerId, name: callerName };
  return { id, name, workflow: stored.workflow, state, status: stored.status as Status, step, caller, ...times };
}

export async function detailOf(registry: RunRegistry, stored: StoredRun): Promise<RunDetail> {
  const run = runOf(stored);
  const { goal, vars, frozen = null, error } = run;
  const workflow = await orUndefined(registry.workflow(stored.workflowDigest));
  // Hooks wait in the outbox too, but they only observe.
  const outbox = run.outbox.filter(({ type }) => type === "notify");
  return {
    ...(await summaryOf(registry, stored)),
    goal,
    caller: callerOfStored(stored),
    vars,
    marks: await currentMarks(registry, stored),
    frozen,
    error,
    approvals: approvalsOf(stored),
    doubts: await doubtsOf(registry, stored),
    handoffs: await handoffsOf(registry, stored),
    freeze: await freezeOf(registry, stored),
    operatorTools: await operatorToolsOf(registry, stored),
    workDue: workflow !== undefined && hasWorkDue(workflow, { ...run, outbox }),
    modelWaits: workflow ? modelWaitsOf(workflow, run) : [],
    underWay: [...new Set(run.jobs.filter(isUnderWay).map(({ tool }) => tool))],
  };
}

/** A run of ledger format 1 holds no owner until it is next used, and the ledger has only their id. */
function callerOfStored(stored: StoredRun): Caller {
  return callerOf({ owner: runOf(stored).owner ?? anonymous(stored.owner) });
}

/** A run that is not in use has an old copy of its conversations' marks. */
async function currentMarks({ ledger }: RunRegistry, stored: StoredRun): Promise<string[]> {
  const verbatim = runOf(stored).conversations && (await orUndefined(ledger.loadRun(stored.id)));
  if (!verbatim) return marksOf(runOf(stored));
  const { marks, conversations = [] } = runOf(verbatim);
  return mergeMarks(marks, ...(await ledger.conversationMarks(conversations.map(({ id }) => id))).values());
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
async function operatorToolsOf(registry: RunRegistry, stored: StoredRun): Promise<OperatorTool[]> {
  const verbatim = await orUndefined(registry.ledger.loadRun(stored.id));
  const workflow = verbatim && (await orUndefined(registry.workflow(verbatim.workflowDigest)));
  if (!verbatim || !workflow) return [];
  const snapshot = maskedSnapshot(workflow, runOf(verbatim), runOf(stored), registry.clock.now());
  return offer(snapshot, "operator").map(({ name, description, inputSchema }) => ({ name, description, inputSchema }));
}
