import { parseJson } from "../common/json.js";
import type { ActionResult } from "../operator/client.js";
import { describeLostRace } from "../operator/describe/closure.js";
import { type InboxRow, isClosed, nameOfRun, type WaitingItem } from "./inbox.js";
import type { Review } from "./review.js";
import type { Notice, Session } from "./session.js";

/** Opens the selected approval, else the selected run's, else the first, else one that has closed. */
export function openApproval(session: Session): void {
  const { inbox, selected: run } = session.store;
  const isApproval = ({ kind }: WaitingItem) => kind === "approval";
  const last = inbox.rows.findLast(({ item }) => isApproval(item));
  const row =
    inbox.selected ?? inbox.find((item) => isApproval(item) && item.run === run) ?? inbox.find(isApproval) ?? last;
  if (row && isApproval(row.item)) session.openItem(row);
  else session.notice = { text: last ? "Select an approval first." : "No call waits for approval." };
}

export function approve(session: Session, review: Review): void {
  const { item, pager, state } = review;
  if (item.kind !== "approval") return;
  if (state !== "closed" && !pager.hasShownEnd) {
    if (pager.height) session.fail("Not approved: there is more below. Read on, or press End.");
    return;
  }
  decide(session, review, "approval", async () => {
    await session.client.approve(item.id);
    return { text: `Approved ${item.tool} for ${nameOfRun(item)}.` };
  });
}

/** It asks even when the approval has closed, or the reason that follows the key would be taken for commands. */
export function deny(session: Session, review: Review): void {
  const { item } = review;
  if (item.kind !== "approval") return;
  const submit = (reason: string) =>
    decide(session, review, "denial", async () => {
      await session.client.deny(item.id, reason || undefined);
      return { text: `Denied ${item.tool} for ${nameOfRun(item)}.` };
    });
  const placeholder = "a reason for the model (optional)";
  session.prompt = { label: `Deny ${item.tool}`, text: "", placeholder, verb: "deny", submit };
}

/** Opens the approval anew with nothing hidden, so that it must again be read to its end. */
export function reveal(session: Session, review: Review): void {
  const { item, row, state } = review;
  if (item.kind !== "approval" || !item.hidden || state === "closed") return;
  void session.attempt(async () => {
    const revealed = await session.client.reveal(item.id);
    if (session.review === review) session.openItem(row, { ...revealed, kind: "approval" });
    return { text: "Revealed. The ledger records that you read it." };
  });
}

export function settle(session: Session, review: Review, { done }: { done: boolean }): void {
  const { item } = review;
  if (item.kind !== "in doubt") return;
  const how = done ? "done" : "not done";
  const reads = done ? item.reads.join(", ") : "";
  const submit = (text: string) => {
    const result = done && text ? parseJson(text) : undefined;
    if (result === undefined && (reads || (done && text)) && review.state !== "closed") {
      session.fail(text ? "That is not JSON. Text goes in double quotes." : "Not settled: it needs the result.");
      return;
    }
    decide(session, review, "answer", async () => {
      const settled = await session.client.resolve(item.run, { done, result, write: item.id, checkResult: true });
      return noticeOf(`Settled ${item.tool} for ${nameOfRun(item)} as ${how}.`, settled);
    });
  };
  session.prompt = {
    label: `Settle ${item.tool} as ${how}`,
    note: reads ? `The workflow reads ${reads}, so give what the tool answered.` : undefined,
    text: "",
    placeholder: done ? `its result, as JSON${reads ? "" : " (optional)"}` : "it may then be sent again",
    verb: "settle",
    submit,
  };
}

/** `attempt` names the decision, for when it comes too late. */
function decide(session: Session, review: Review, attempt: string, send: () => Promise<Notice>): void {
  const { row } = review;
  if (session.isBusy) return;
  if (isClosed(row)) refuseAsLate(session, row, attempt);
  else if (review.admitsKey()) void session.attempt(() => send().then((notice) => finish(session, row, notice)));
}

function refuseAsLate(session: Session, { closure }: InboxRow, attempt: string): void {
  session.fail(closure ? describeLostRace(closure, attempt) : `Your ${attempt} came too late, and did not apply.`);
  if (!session.prompt?.text) session.prompt = undefined;
}

/** Goes back to the lists and not on to the next item, where a second press would land. */
export function finish(session: Session, row: InboxRow, notice: Notice): Notice {
  if (session.review?.row === row) session.open(undefined);
  session.store.removeFromInbox(row);
  return notice;
}

/** An action that leaves the run frozen or failed must not read as a plain success. */
export function noticeOf(text: string, { warning }: Pick<ActionResult, "warning">): Notice {
  return warning ? { text: `${text} ${warning}`, isFailure: true } : { text };
}
