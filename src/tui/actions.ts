import type { OfRun } from "../operator/client.js";
import { finish, noticeOf } from "./decisions.js";
import { type InboxRow, nameOfRun, type WaitingItem } from "./inbox.js";
import { eventPage, runPage } from "./pages.js";
import type { Session } from "./session.js";

export function freeze(session: Session): void {
  const target = targetRun(session);
  if (!target) return;
  const name = nameOfRun(target);
  const submit = (reason: string) =>
    session.attempt(async () =>
      noticeOf(`Froze ${name}.`, await session.client.freeze(target.run, reason || undefined)),
    );
  session.prompt = { label: `Freeze ${name}`, text: "", placeholder: "a reason (optional)", verb: "freeze", submit };
}

/** It names the freeze or handoff that is on screen, so that it can't end a later one. */
export function resume(session: Session): void {
  const target = targetRun(session);
  if (!target) return;
  const name = nameOfRun(target);
  const row = rowToResume(session, target.run);
  const submit = (state: string) =>
    session.attempt(async () => {
      const resumed = await session.client.resume(target.run, state || undefined, row?.item.item);
      const notice = noticeOf(`Resumed ${name}.`, resumed);
      return row ? finish(session, row, notice) : notice;
    });
  const placeholder = `a state to move to${row?.item.kind === "frozen" ? " (optional)" : ""}`;
  session.prompt = { label: `Resume ${name}`, text: "", placeholder, verb: "resume", submit };
}

/** The waiting item that is open, or else under the cursor. */
function currentRow({ review, store }: Session): InboxRow | undefined {
  return review?.row ?? store.inbox.selected;
}

function targetRun(session: Session): Pick<OfRun, "run" | "runName"> | undefined {
  const { runs, selected, run: detail } = session.store;
  const run = [detail, ...(runs.page ?? [])].find((each) => each?.id === selected);
  const target = currentRow(session)?.item ?? (run && { run: run.id, runName: run.name });
  if (!target) session.fail("Select a run first.");
  return target;
}

function rowToResume(session: Session, run: string): InboxRow | undefined {
  const current = currentRow(session);
  if (current?.item.kind === "frozen" || current?.item.kind === "handoff") return current;
  const ofKind = (kind: WaitingItem["kind"]) =>
    session.store.inbox.find((item) => item.run === run && item.kind === kind);
  return ofKind("frozen") ?? ofKind("handoff");
}

export function openSelected(session: Session): void {
  const { pane, store, client } = session;
  const { run, offer, log, inbox, selected } = store;
  const row = log?.rows[log.index];
  if (pane === "runs" && run && run.id === selected) session.open(runPage(run, offer));
  else if (pane === "waiting" && inbox.selected) session.openItem(inbox.selected);
  else if (pane === "log" && log && row) {
    void session.attempt(async () => {
      const [event] = (await client.events(log.run, { after: row.step - 1, limit: 1 })).events;
      if (event && !session.pager && !session.prompt) session.open(eventPage(event, store.fates));
      return undefined;
    });
  }
}

/** Ends one thing at a time: the search of the log, that of the runs, or the stay of what has closed. */
export function goBack({ store }: Session): void {
  if (store.logQuery) store.searchLog("");
  else if (store.runs.search) store.searchRuns("");
  else store.inbox.dropClosed();
}
