import { randomBytes } from "node:crypto";
import { setImmediate as yieldToOthers } from "node:timers/promises";
import { isJsonObject } from "../common/json.js";
import type { Lease, Ledger, NewEvent, RunRecord, StoredEvent, StoredRun } from "../ledger/index.js";
import {
  type EventType,
  type HistoryEvent,
  isInDoubt,
  KEPT_VERBATIM,
  needsLease,
  type PastEvent,
  ROLLBACK_HISTORY,
  type Run,
  type RunEvent,
  requestKey,
  statusOf,
  unansweredWrites,
  wakeAt,
  writesToShare,
} from "../states/index.js";
import type { Context } from "./context.js";

/** Unguessable, since in the `fixed` view a run's id is the key to it. */
export function newRunId(): string {
  return BigInt(`0x${randomBytes(20).toString("hex")}`)
    .toString(36)
    .padStart(26, "0")
    .slice(-26);
}

const CALL_ID_PREFIX = randomBytes(6).toString("base64url");
let callCount = 0;

export function newCallId(): string {
  return `call-${CALL_ID_PREFIX}-${(++callCount).toString(36)}`;
}

/** The run, with what the ledger indexes it by. `lease` is kept only if the run has work under way. */
export function toRecord(context: Context, run: Run, now: number, lease: Lease | undefined): RunRecord {
  const { workflow, ledger } = context;
  const status = statusOf(workflow, run);
  return {
    body: run,
    status,
    finished: run.ended !== undefined,
    needsPerson: status === "waiting" || status === "frozen" || isInDoubt(run),
    workflowDigest: run.digest,
    workflowPath: workflow.path ?? context.workflowPath,
    updatedAt: now,
    wakeAt: wakeAt(workflow, run),
    lease: needsLease(run) ? lease : undefined,
    openWrites: unansweredWrites(run).map(({ use, arguments: args, inDoubt }) => ({
      fingerprint: ledger.fingerprint(requestKey(use, args)),
      inDoubt,
    })),
    sharedWrites: writesToShare(run, now).map(({ key, until }) => ({ fingerprint: ledger.fingerprint(key), until })),
  };
}

export function toNewEvent(event: RunEvent): NewEvent {
  return KEPT_VERBATIM.has(event.type) ? { ...event, keep: true } : event;
}

/** What a person decided, like what was written, must outlive a power cut. */
const SYNCED: ReadonlySet<EventType> = new Set([
  "intent",
  "resolved",
  "approval_signed",
  "approval_decided",
  "frozen",
  "marked",
  "unmarked",
  "rolled_back",
]);

export function needsSync(event: RunEvent): boolean {
  if (event.type === "run_ended") return event.data.status === "cancelled";
  return event.type === "call" ? event.data.writes === true : SYNCED.has(event.type);
}

/** The ledger holds only what `toRecord` and `toNewEvent` gave it, under a keyed hash. */
export function runOf(stored: StoredRun): Run {
  return stored.body as Run;
}

export function pastEventOf(stored: StoredEvent): PastEvent {
  return stored as StoredEvent & PastEvent;
}

export async function readGoal(ledger: Ledger, runId: string): Promise<string> {
  const [first] = (await ledger.eventsAfter(runId, 0, { limit: 1, verbatim: true })).map(pastEventOf);
  return first?.type === "run_started" ? first.data.goal : "";
}

const HISTORY_EVENTS_PER_READ = 1000;

/** The events from which any earlier step of a run can be worked out, without the bulk of its calls. */
export async function readHistory(ledger: Ledger, runId: string, { verbatim = true } = {}): Promise<HistoryEvent[]> {
  const history: HistoryEvent[] = [];
  for (;;) {
    const query = { types: ROLLBACK_HISTORY, verbatim, limit: HISTORY_EVENTS_PER_READ };
    const page = await ledger.eventsAfter(runId, history.at(-1)?.step ?? 0, query);
    for (const event of page.map(pastEventOf)) {
      if (event.type === "call")
        history.push({ ...event, data: { ...event.data, arguments: null, result: null, edits: undefined } });
      else history.push(verbatim ? await withStartingVars(ledger, event) : event);
    }
    if (page.length < HISTORY_EVENTS_PER_READ) return history;
    // SQLite answers without yielding, so a long history would hold up every other run's calls.
    await yieldToOthers();
  }
}

async function withStartingVars(ledger: Ledger, event: PastEvent): Promise<HistoryEvent> {
  if (event.type !== "workflow_changed") return event;
  const vars = (await ledger.loadWorkflow(event.data.to))?.definition.vars;
  return isJsonObject(vars) ? { ...event, startingVars: vars } : event;
}

export async function saveWorkflow({ workflow, ledger, redactor }: Context): Promise<void> {
  const { digest, name, definition } = workflow;
  await ledger.saveWorkflow({ digest, name, definition }, redactor);
}
