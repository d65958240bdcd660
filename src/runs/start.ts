import { anonymous, type Identity, LOCAL } from "../common/identity.js";
import type { JsonObject } from "../common/json.js";
import type { NewRun } from "../ledger/index.js";
import { begin, createGate, mayStart, nameOf, ownerOf } from "../states/index.js";
import type { Context } from "./context.js";
import { readMarks } from "./conversations.js";
import { presentation } from "./presentation.js";
import { newRunId, saveWorkflow, toNewEvent, toRecord } from "./records.js";

const HOUR_MS = 3_600_000;

export interface StartRequest {
  /** The caller that `limits.starts_per_hour` counts by, and the only one that may use the run's handle. */
  readonly owner: string;
  readonly actor: string;
  /** Who the owner is to expressions. Without it, only their id is known. */
  readonly identity?: Identity;
  readonly goal?: string;
  readonly vars?: JsonObject;
  readonly conversation?: string;
  readonly name?: string;
  /** For a run without a client: the model that stands in for one. */
  readonly model?: string;
  /** The finished run of the same name that this one follows. */
  readonly replaces?: string;
}

/** `conflict`: another process started a run meanwhile, so the request must be tried again. */
export async function startRun(
  context: Context,
  request: StartRequest,
): Promise<{ id: string } | "rate_limited" | "conflict"> {
  const { workflow, ledger, clock, redactor } = context;
  const { owner, name, replaces } = request;
  const now = clock.now();
  const expectedStarts = await recentStarts(context, owner);
  if (!mayStart(createGate(workflow), expectedStarts?.count ?? 0)) return "rate_limited";

  const conversationMarks = await readMarks(context, {}, request.conversation);
  // Begun without tools, so that the run's actor sends its first steps, as it does all others.
  const { run, events } = begin(createGate(workflow, { ...presentation(context), conversationMarks }), {
    ...request,
    identity: request.identity ?? (owner === LOCAL.id ? LOCAL : anonymous(owner)),
    id: newRunId(),
    now,
    hasHooks: Boolean(context.hooks?.length),
  });
  await saveWorkflow(context);
  const caller = redactor.mask(nameOf(ownerOf(run))) as NewRun["caller"];
  const head = await ledger.commit({
    runId: run.id,
    expectedRevision: 0,
    create: { workflow: workflow.name, name, owner, caller, createdAt: now, replaces, expectedStarts },
    run: toRecord(context, run, now, undefined),
    events: events.map(toNewEvent),
    sync: false,
    redactor,
  });
  return head ? { id: run.id } : "conflict";
}

export async function recentStarts(
  { workflow, ledger, clock }: Context,
  owner: string,
): Promise<NewRun["expectedStarts"]> {
  if (workflow.limits.startsPerHour === undefined) return undefined;
  const window = { workflow: workflow.name, owner, since: clock.now() - HOUR_MS };
  return { ...window, count: await ledger.countStarts(window) };
}
