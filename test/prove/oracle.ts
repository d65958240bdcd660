import { ROOT } from "../../src/workflow/index.js";

/** A send is held to the marks that its job was decided under, and a look-up to those of its caller now. */
function scopeOf({ sent, effect: { job }, run, now }) {
  const slot = run.active.flatMap(({ slots = [] }) => slots).find(({ minion }) => minion && minion === job.minion);
  const marks = job.marks ?? [run, slot, ...(run.conversations ?? [])].flatMap((holder) => holder?.marks ?? []);
  const active = run.active.map(({ state }) => state).filter((state) => state !== ROOT);
  const { vars, goal, error } = run;
  return { vars, goal, active, now: new Date(now), error, marks: { m: marks.includes("m") }, args: sent.arguments };
}

/** Whether a history from `driveRandomly` breaks a claim. It shares no code with the prover's own monitor. */
export function breaks(claim, history, workflow) {
  const { calls = "*", except = [], effect: claimedEffect } = claim.written;
  const isAmong = (globs, use) =>
    [globs].flat().some((glob) => new RegExp(`^${glob.replace(".", "\\.").replaceAll("*", ".*")}$`).test(use));
  const isNamed = (use) => use !== undefined && isAmong(calls, use) && !isAmong(except, use);
  const holds = (condition, entry) => {
    try {
      return condition.holds(scopeOf(entry));
    } catch {
      return undefined;
    }
  };
  const isClaimed = (entry) => {
    const { sent, effect } = entry ?? {};
    if (!isNamed(sent?.use)) return false;
    if (claimedEffect && claimedEffect !== (effect.type === "send" && effect.job.writes ? "write" : "read"))
      return false;
    return !claim.if || holds(claim.if, entry) !== false;
  };
  const firstTry = (job, index, type = "send") =>
    history.find(({ sent, effect }) => sent && effect.type === type && effect.job.id === job && effect.index === index);
  const sendBehind = ({ event, effect }) => {
    if (!event) return firstTry(effect.job.id, effect.index);
    const { job, item = 0 } = event.data;
    return event.type === "look_up" ? firstTry(job, undefined, "look_up") : firstTry(job, item);
  };
  const useOfJob = new Map(
    history.flatMap(({ sent, effect }) => (sent && effect.type === "send" ? [[effect.job.id, sent.use]] : [])),
  );
  const succeededUse = ({ event }) => {
    const isOutcome = ["call", "resolved", "look_up"].includes(event?.type) && event.data.outcome === "success";
    return isOutcome ? (event.data.use ?? useOfJob.get(event.data.job)) : undefined;
  };

  // The gate calls a read a failure when it can't use the result, so reads are counted by what the upstream answered
  // while the run still waited.
  const isRead = (job) => job !== undefined && !job.writes;
  const jobs = new Map(history.flatMap(({ effect }) => (effect ? [[effect.job.id, effect.job]] : [])));
  const carriedOutUse = ({ event, answer, effect }, position) => {
    if (event) return event.type === "call" && isRead(jobs.get(event.data.job)) ? undefined : succeededUse({ event });
    if (answer?.kind !== "result" || answer.result.isError || !isRead(effect.job)) return undefined;
    const { settled } = history.slice(0, position).findLast((entry) => entry.settled);
    if (!effect.job.detached && !settled.jobs.some(({ id }) => id === effect.job.id)) return undefined;
    // Every `failed_when` in the random workflows is `result.ok == false`.
    const isFailure = workflow.calls.get(effect.job.call)?.failedWhen && answer.result.structuredContent.ok === false;
    return isFailure ? undefined : effect.request.use;
  };

  const counted = history.map((entry, position) => carriedOutUse(entry, position) && isClaimed(sendBehind(entry)));

  return history.some((entry, position) => {
    const { sent, effect, run, settled } = entry;
    const past = history.slice(0, position);
    if (claim.kind === "at_most") {
      if (!settled) return false;
      const doubts = settled.jobs.flatMap(({ id, sends = [] }) =>
        sends.filter(({ status }, index) => status === "in_doubt" && isClaimed(firstTry(id, index))),
      );
      return counted.slice(0, position).filter(Boolean).length + doubts.length > claim.count;
    }
    if (!isClaimed(entry)) return false;
    const active = run.active.map(({ state }) => state).filter((state) => state !== ROOT);

    if (claim.kind === "only_in") return !claim.states.some((state) => active.includes(state));
    if (claim.kind === "only_when") return holds(claim.condition, entry) !== true;
    if (claim.kind === "only_after") {
      const neverLeft = (other) => past.some(({ answer, effect }) => effect === other && answer?.kind === "unsent");
      const spoils = (entry) => claim.notSince.includes(entry.sent?.use) && !neverLeft(entry.effect);
      const spoiled = past.findLastIndex(spoils);
      // The upstream may have made its check at any time after it was asked, and so before a write that was sent later.
      const written = past.findLastIndex(
        (entry) => spoils(entry) && entry.effect.type === "send" && entry.effect.job.writes,
      );
      const askedSince = past
        .slice(written + 1)
        .flatMap(({ sent, effect }) => (sent?.use === claim.tool ? effect.job.id : []));
      return !past
        .slice(spoiled + 1)
        .some((entry) => succeededUse(entry) === claim.tool && askedSince.includes(entry.event.data.job));
    }

    const events = past.flatMap(({ event }) => event ?? []);
    const approved = events.filter(({ data }) => data.decision === "approved").map(({ data }) => data.approval);
    const shown = events.filter(
      ({ type, data }) =>
        type === "approval_requested" && data.tool === effect.job.tool && approved.includes(data.approval),
    );
    return !shown
      .flatMap(({ data }) => data.arguments)
      .some((args) => JSON.stringify(args) === JSON.stringify(sent.arguments));
  });
}
