import { setImmediate as yieldToOthers } from "node:timers/promises";
import type { RunFilter, StoredRun } from "../ledger/index.js";
import { readHistory, runOf } from "../runs/index.js";
import { checkpointAt, hasWorkDue, isUnderWay, leavesOf, marksOf, mergeMarks } from "../states/index.js";
import { isoTime } from "./events.js";
import { approvalsOf, callerOfStored, doubtsOf, freezeOf, handoffsOf, operatorToolsOf } from "./inbox/waiting.js";
import { modelWaitsOf } from "./model-waits.js";
import { orUndefined, type RunRegistry } from "./run-registry.js";
import type { RunDetail, RunSummary, Status } from "./types.js";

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

/** A run that is not in use has an old copy of its conversations' marks. */
async function currentMarks({ ledger }: RunRegistry, stored: StoredRun): Promise<string[]> {
  const verbatim = runOf(stored).conversations && (await orUndefined(ledger.loadRun(stored.id)));
  if (!verbatim) return marksOf(runOf(stored));
  const { marks, conversations = [] } = runOf(verbatim);
  return mergeMarks(marks, ...(await ledger.conversationMarks(conversations.map(({ id }) => id))).values());
}
