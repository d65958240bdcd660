import { callerFields, editsOf, sendId } from "../model/call-events.js";
import { ownerOf } from "../model/caller.js";
import type { Draft } from "../model/draft.js";
import type { Job } from "../model/job.js";
import { notify } from "../model/outbox.js";
import { textReply } from "../model/reply.js";
import type { Approval } from "../model/run.js";
import { liveSlotOf } from "../model/slots.js";
import { isOpen } from "../model/status.js";
import type { ApprovalRequest } from "../policy/approvals.js";
import { pendingText } from "../policy/briefing.js";
import { closeApproval, closedAs, voidApprovals } from "../teardown/approvals.js";

/** Enough of a run's id to tell it from any other. */
const RUN_PREFIX_LENGTH = 10;
/** Closed approvals stay a while, so that a late `approve` can be told what became of them. */
const CLOSED_APPROVALS_KEPT = 32;

/** The start of the id of the run that an approval belongs to. */
export function runPrefixOf(approvalId: string): string {
  return approvalId.split("-")[0] ?? "";
}

export function useApproval(draft: Draft, job: Job, approval: Approval): void {
  closeApproval(draft, approval, "used");
  const { refusedSteps } = draft.run;
  if (refusedSteps) draft.update({ refusedSteps: refusedSteps.filter(({ call }) => call !== job.call) });
}

/** Asks a person, unless the same question is pending, and has the job's caller wait for the answer. */
export function requestApproval(draft: Draft, job: Job, request: ApprovalRequest): void {
  for (const approval of request.superseded) {
    closeApproval(draft, approval, "stale");
    draft.updateApproval(approval.id, { isSuperseded: true });
  }
  const approval = request.pending ?? addApproval(draft, job, request);
  if (job.origin !== "caller") return;
  pauseMinionClock(draft, job, approval);
  const { waitMs } = approval;
  if (job.patient && waitMs > 0) draft.emit({ type: "await_approval", id: job.id, approval: approval.id, waitMs });
  else replyPending(draft, job, approval, request.related);
}

function addApproval(draft: Draft, job: Job, request: ApprovalRequest): Approval {
  const { rule, ruleName, arguments: args, message, related } = request;
  const { by, signers, waitMs, expiresMs } = rule;
  const { tool, use, visit, minion, call = "" } = job;
  // A step has one set of arguments at a time, so an approval of its earlier ones is of no more use.
  if (job.origin === "step") voidApprovals(draft, (one) => one.call === call && !related.includes(one.id));
  const id = `${draft.run.id.slice(0, RUN_PREFIX_LENGTH)}-${draft.nextSerial()}`;
  const question = { tool, arguments: args, by, message, rule: ruleName };
  const expiresAt = draft.now + expiresMs;
  const callers = [ownerOf(draft.run), job.identity].flatMap((caller) => caller?.person ?? []);
  const approval: Approval = {
    id,
    status: "pending",
    ...question,
    edits: editsOf(job),
    signers,
    callers,
    call,
    use,
    visit,
    expiresAt,
    waitMs,
    minion,
  };

  const closed = draft.run.approvals.filter((other) => !isOpen(other));
  const forgotten = new Set(closed.slice(0, -CLOSED_APPROVALS_KEPT));
  draft.update({ approvals: [...draft.run.approvals.filter((other) => !forgotten.has(other)), approval] });
  draft.record("approval_requested", { approval: id, ...question, ...signers }, job.actor);
  notify(draft, "approval", approval);
  return approval;
}

function replyPending(draft: Draft, job: Job, approval: Approval, related: readonly string[]): void {
  const isOfCall = ({ call, use }: Approval) => call === approval.call && use === approval.use;
  const previous = draft.run.approvals.findLast((one) => isOfCall(one) && one.id !== approval.id);
  const why = previous && `Approval ${previous.id} ${whyNotEnough(previous, related)}. `;
  const text = `${why ?? ""}${pendingText(approval)}\nOnce it is approved, make the same call again.`;
  const reply = { ...textReply("running", "approval_pending", text), approval: approval.id };
  const { origin, minion, call, use, native, actor } = job;
  const { outcome, code } = reply;
  const args = { arguments: approval.arguments, ...callerFields(job, approval.arguments) };
  draft.record("call", { ...sendId(job, 0), origin, minion, call, use, native, ...args, outcome, code }, actor);
  draft.reply(job.id, reply);
}

function whyNotEnough(previous: Approval, related: readonly string[]): string {
  if (related.includes(previous.id)) return "is not the only one that this call needs";
  return isOpen(previous) ? "is for other arguments" : closedAs(previous);
}

/** Time spent waiting for a person does not count against a minion's `timeout`. */
function pauseMinionClock(draft: Draft, job: Job, { id }: Approval): void {
  const place = liveSlotOf(draft.workflow, draft.run, job.minion);
  if (!place) return;
  const timeLeftMs = (place.slot.deadline ?? draft.now) - draft.now;
  const asked = { approval: id, tool: job.tool, arguments: job.given, timeLeftMs };
  draft.updateSlot(place, { asked, deadline: undefined });
}

export function resumeMinionClock(draft: Draft, minion: string | undefined): void {
  const place = liveSlotOf(draft.workflow, draft.run, minion);
  const { asked, deadline } = place?.slot ?? {};
  if (place && asked) draft.updateSlot(place, { asked: undefined, deadline: deadline ?? draft.now + asked.timeLeftMs });
}
