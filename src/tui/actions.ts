import type { RunSummary } from "../operator/client.js";
import { eventPage, runPage } from "./pages.js";
import type { Session } from "./session.js";

/** Opens the selected approval, else the selected run's, else the first. */
export function review(session: Session): void {
  const approvals = session.store.waiting.filter(({ kind }) => kind === "approval");
  const isPointedAt = session.pane === "waiting" && session.waitingKey !== undefined;
  const item = isPointedAt
    ? approvals.find(({ key }) => key === session.waitingKey)
    : (approvals.find(({ run }) => run === session.store.selected) ?? approvals[0]);
  if (item) session.openWaiting(item);
  else session.notice = { text: approvals.length ? "Select an approval first." : "No call waits for approval." };
}

export function approve(session: Session): void {
  const { review, reviewState, pager, client } = session;
  if (review && reviewState === "ready") void decide(session, "Approved", (id) => client.approve(id));
  else if (reviewState === "unread" && pager?.height && !pager.hasShownEnd) {
    session.notice = { text: "Not approved: there is more below. Read on, or press End.", isFailure: true };
  }
}

/** Opens the approval anew with nothing hidden, so that it must again be read to its end. */
export function reveal(session: Session): void {
  const { review } = session;
  if (!review?.approval.hidden || session.reviewState === "gone") return;
  void session.attempt(async () => {
    const revealed = await session.client.reveal(review.approval.id);
    if (session.review === review) session.openWaiting({ ...revealed, kind: "approval", key: revealed.id });
    return "Revealed. The ledger records that you read it.";
  });
}

export function deny(session: Session): void {
  if (!session.review || session.reviewState === "gone") return;
  session.prompt = {
    label: `Deny ${session.review.approval.tool}`,
    text: "",
    placeholder: "a reason for the model (optional)",
    verb: "deny",
    submit: (reason) => decide(session, "Denied", (id) => session.client.deny(id, reason || undefined)),
  };
}

async function decide(session: Session, verdict: string, send: (id: string) => Promise<unknown>): Promise<void> {
  const { review } = session;
  if (!review?.isSeen) return;
  const { id, tool, runName, run } = review.approval;
  await session.attempt(async () => {
    await send(id);
    // Back to the lists and not on to the next approval, where a second press would land.
    if (session.review === review) session.open(undefined);
    if (session.waitingKey === id) session.waitingKey = undefined;
    return `${verdict} ${tool} for ${runName ?? run}.`;
  });
}

export function freeze(session: Session): void {
  const asking = { label: "Freeze", done: "Froze", placeholder: "a reason (optional)" };
  askAboutRun(session, asking, session.client.freeze);
}

export function resume(session: Session): void {
  const asking = { label: "Resume", done: "Resumed", placeholder: "a state to move to (optional)" };
  askAboutRun(session, asking, session.client.resume);
}

function askAboutRun(
  session: Session,
  { label, done, placeholder }: { label: string; done: string; placeholder: string },
  send: (run: string, text?: string) => Promise<unknown>,
): void {
  const { runs, selected, run: detail } = session.store;
  const run: RunSummary | undefined = [detail, ...(runs.page ?? [])].find((each) => each?.id === selected);
  if (!run) return;
  const name = run.name ?? run.id;
  const submit = (text: string) =>
    session.attempt(() => send(run.id, text || undefined).then(() => `${done} ${name}.`));
  session.prompt = { label: `${label} ${name}`, text: "", placeholder, verb: label.toLowerCase(), submit };
}

export function filterLog(session: Session): void {
  const submit = (filter: string) => {
    session.store.filterLog(filter);
    session.prompt = undefined;
  };
  const text = session.store.log?.filter ?? "";
  session.prompt = { label: "Filter the log", text, placeholder: "words, such as refused", verb: "filter", submit };
}

export function openSelected(session: Session): void {
  const { pane, store, selectedWaiting, client } = session;
  const { run, offer, log } = store;
  const row = log?.rows[log.index];
  if (pane === "runs" && run) session.open(runPage(run, offer));
  else if (pane === "waiting" && selectedWaiting) session.openWaiting(selectedWaiting);
  else if (pane === "log" && log && row) {
    void session.attempt(async () => {
      const [event] = (await client.events(log.run, { after: row.step - 1, limit: 1 })).events;
      if (event && !session.pager && !session.prompt) session.open(eventPage(event));
      return undefined;
    });
  }
}
