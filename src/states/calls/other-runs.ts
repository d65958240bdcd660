// A client that reconnects gets a new run, and may repeat there a write whose answer it never heard in the old one.
import type { Call } from "../../workflow/index.js";
import type { Draft, Moment } from "../draft.js";
import { requestKey, sameJson } from "../gate.js";
import type { Reply } from "../reply.js";
import type { FinishedWrite, Job, Run, Send, SentWrite } from "../run.js";
import { isFromClient, wasSent } from "./job.js";
import { verdictOf, weigh } from "./verdict.js";

/** How long after it has ended a write that nobody heard of stands for the same write in another run. */
const REPEAT_WINDOW_MS = 10 * 60_000;

type Request = Pick<Send, "use" | "arguments">;

/** The writes about which the caller's other runs must read this one, and until when. */
export function writesToShare(run: Run, now: number): { key: string; until: number }[] {
  const share = ({ use = "", arguments: args }: Request, until: number) => ({ key: requestKey(use, args), until });
  const ended = [...run.uncollected.flatMap(({ sent }) => sent ?? []), ...(run.collected ?? [])];
  return [
    ...unheardOpenWrites(run).map((send) => share(send, Number.MAX_SAFE_INTEGER)),
    ...ended.filter((write) => isRecent(write, now)).map((write) => share(write, write.endedAt + REPEAT_WINDOW_MS)),
  ];
}

/** Whether the same write is under way in another run with nobody listening, so that this one must wait for it. */
export function repeatsOpenWrite(moment: Moment, job: Job, request: Request): boolean {
  const isOpen = otherRuns(moment, job, request).some((run) =>
    unheardOpenWrites(run).some((send) => isSameRequest(send, request)),
  );
  // One in doubt is refused instead, since it waits for a person.
  return isOpen && !moment.gate.inDoubtElsewhere(requestKey(request.use ?? "", request.arguments));
}

/**
 * Completes a send with the result of the same write in another run, if its caller never heard that. The result is
 * judged by this run's own rules. It is taken once, so the same call after this one is a new write.
 */
export function collectResult(draft: Draft, job: Job, call: Call, send: Send): Partial<Send> | undefined {
  const others = otherRuns(draft, job, send);
  const taken = [draft.run, ...others].flatMap(({ collected = [] }) => collected.map(({ id }) => id));
  for (const other of others) {
    for (const { sent, reply, upstreamResult: result = reply.result } of other.uncollected) {
      if (!sent || !isRecent(sent, draft.now) || taken.includes(sent.id) || !isSameRequest(sent, send)) continue;
      const verdict = weigh(draft, call, send, verdictOf({ kind: "result", result }));
      const recent = draft.run.collected?.filter((write) => isRecent(write, draft.now)) ?? [];
      draft.update({ collected: [...recent, sent] });
      const data = { job: job.id, tool: job.tool, arguments: job.given, outcome: verdict.outcome, fromRun: other.id };
      draft.record("handed_over", data, job.actor);
      return { status: "done", tries: 1, verdict, isCollected: true };
    }
  }
  return undefined;
}

/** What another run needs in order to collect the result of this finished job. */
export function forOtherRuns({ now }: Moment, job: Job, reply: Reply): Pick<FinishedWrite, "sent" | "upstreamResult"> {
  const send = job.sends?.[0];
  const result = send?.verdict?.result;
  if (!isClientsWrite(job) || !send?.use || !result) return {};
  const sent = { id: job.id, use: send.use, arguments: send.arguments, endedAt: now };
  return { sent, upstreamResult: result === reply.result ? undefined : result };
}

function otherRuns({ gate }: Moment, job: Job, { use, arguments: args }: Request): readonly Run[] {
  return use !== undefined && isClientsWrite(job) ? gate.callersOtherRuns(requestKey(use, args)) : [];
}

function unheardOpenWrites({ jobs }: Run): Send[] {
  return jobs.flatMap((job) => (job.unheard && isClientsWrite(job) && wasSent(job) && job.sends) || []);
}

function isClientsWrite(job: Job): boolean {
  return job.writes && isFromClient(job) && !job.asOperator;
}

function isRecent({ endedAt }: SentWrite, now: number): boolean {
  return now < endedAt + REPEAT_WINDOW_MS;
}

function isSameRequest(one: Request, other: Request): boolean {
  return one.use === other.use && sameJson(one.arguments, other.arguments);
}
