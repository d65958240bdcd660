import cliTruncate from "cli-truncate";
import stringWidth from "string-width";
import { printable } from "../../common/printable.js";
import { describeClosure } from "../../operator/describe/closure.js";
import { paint } from "../../terminal/style.js";
import { type InboxRow, needsSigners } from "../inbox.js";
import type { Review } from "../review.js";
import { explain, type Prompt, type Session } from "../session.js";
import { excerpt, fit, wrap } from "../text.js";

const MOST_NOTICE_ROWS = 3;
const CONNECTION = {
  connecting: () => paint("dim", "○ connecting"),
  live: () => `${paint("green", "●")} ${paint("dim", "live")}`,
  reconnecting: () => paint("red", "○ reconnecting"),
};

type Hint = readonly [key: string, verb: string];

/** A notice or a question, and the keys that work now. */
export function footer(session: Session, width: number): string[] {
  const { notice, prompt } = session;
  const above = [
    ...noticeRows(standingNotice(session), width - 2, notice ? 1 : MOST_NOTICE_ROWS),
    ...noticeRows(notice, width - 2, MOST_NOTICE_ROWS),
    ...wrap(excerpt(prompt?.note ?? ""), width - 2)
      .filter(Boolean)
      .slice(0, MOST_NOTICE_ROWS),
    ...(prompt ? [promptRow(prompt, width - 2)] : []),
  ];
  const state = session.isBusy ? paint("yellow", "◌ working") : CONNECTION[session.store.connection]();
  const room = width - stringWidth(state) - 3;
  const keys = `${fit(hintsRow(hintsOf(session), room), room)} ${state}`;
  return [...(above.length ? above : [""]), keys].map((row) => ` ${row}`);
}

function noticeRows(notice: Session["notice"], width: number, most: number): string[] {
  if (!notice) return [];
  const rows = wrap(excerpt(notice.text), width);
  const kept = [...rows.slice(0, most - 1), rows.slice(most - 1).join("")];
  return kept.filter(Boolean).map((row) => paint(notice.isFailure ? "red" : "green", row));
}

function standingNotice({ store, review, isBusy }: Session): Session["notice"] {
  const [problem] = store.errors.values();
  const failure = (text: string) => ({ text, isFailure: true });
  if (store.connection === "reconnecting") return failure("The connection is lost, so this may be out of date.");
  if (review?.state === "closed" && !isBusy) return failure(describeClosed(review.row));
  return problem === undefined ? undefined : failure(explain(problem));
}

function describeClosed({ item, closure }: InboxRow): string {
  const what = `This ${item.kind === "approval" ? "call " : ""}no longer waits.`;
  if (!closure) return what;
  return `${what} ${describeClosure(closure)}${closure.reason ? ` Reason: ${closure.reason}` : ""}`;
}

function promptRow({ label, text, placeholder }: Prompt, width: number): string {
  const question = `${paint("bold", cliTruncate(excerpt(label), Math.floor(width / 2)))} ${paint("cyan", "❯")} `;
  const typed = cliTruncate(printable(text.slice(-2 * width)), width - stringWidth(question) - 1, {
    position: "start",
  });
  return `${question}${typed}█${text ? "" : paint("dim", placeholder)}`;
}

function hintsOf({ prompt, pager, review, store, pane }: Session): (Hint | false | undefined)[] {
  const isTooSoon = review?.isSeen === false;
  if (prompt) return [!isTooSoon && ["Enter", prompt.verb], prompt.tab && ["Tab", prompt.tab.verb], ["Esc", "cancel"]];
  if (pager) return [...(review ? reviewHints(review) : []), ["↑↓", "scroll"], ["Esc", "back"]];
  const hasApprovals = store.inbox.open.some(({ item }) => item.kind === "approval");
  return [
    hasApprovals && ["a", "approve"],
    hasApprovals && ["d", "deny"],
    store.run && pane !== "log" && (store.run.frozen === null ? ["f", "freeze"] : ["r", "resume"]),
    store.run && ["Tab", "pane"],
    store.run && ["Enter", "open"],
    store.run && (pane === "runs" ? ["s", "find run"] : ["n", "refusal"]),
    store.run && ["/", "find call"],
    ["g", "goal"],
    ["q", "quit"],
    ["?", "help"],
  ];
}

function reviewHints({ item, state, pager }: Review): (Hint | false)[] {
  if (state === "closed") return [];
  if (item.kind === "frozen" || item.kind === "handoff") return [["r", "resume"]];
  if (item.kind === "in doubt") {
    return [
      ["y", "settle as done"],
      ["n", "settle as not done"],
    ];
  }
  const mayApprove = !needsSigners(item);
  return [
    mayApprove && state === "ready" && ["y", "approve"],
    mayApprove && !pager.hasShownEnd && ["End", "read to the end to approve"],
    ["d", "deny"],
    item.hidden && ["v", "reveal"],
  ];
}

/** Where there is no room for all, the last one stays. */
function hintsRow(hints: readonly (Hint | false | undefined)[], room: number): string {
  const texts = hints.flatMap((hint) => (hint ? `${paint("bold", hint[0])} ${paint("dim", hint[1])}` : []));
  while (texts.length > 1 && stringWidth(texts.join("  ")) > room) texts.splice(-2, 1);
  return texts.join("  ");
}
