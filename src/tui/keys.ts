import { freeze, goBack, openSelected, resume } from "./actions.js";
import { approve, deny, openApproval, reveal, settle } from "./decisions.js";
import { startGoal } from "./goal.js";
import type { WaitingItem } from "./inbox.js";
import type { Pager } from "./pager.js";
import { HELP } from "./pages.js";
import type { Review } from "./review.js";
import { goToRefusal, searchLog, searchRuns } from "./search.js";
import { PANES, type Prompt, type Session } from "./session.js";
import type { Key } from "./terminal.js";
import { clamp } from "./text.js";

const ROWS_PER_JUMP = 10;

const LIST_KEYS = new Map<string, (session: Session) => void>([
  ["tab", nextPane],
  ["return", openSelected],
  ["/", searchLog],
  ["s", searchRuns],
  ["n", (session) => goToRefusal(session, "next")],
  ["N", (session) => goToRefusal(session, "previous")],
  ["escape", goBack],
  ["a", openApproval],
  ["d", openAndDeny],
  ["f", freeze],
  ["r", resume],
  ["g", startGoal],
  ["?", (session) => session.open(HELP)],
  ["q", (session) => session.quit()],
]);

const PAGE_KEYS: Record<WaitingItem["kind"], ReadonlyMap<string, (session: Session, review: Review) => void>> = {
  approval: new Map([
    ["y", approve],
    ["d", deny],
    ["v", reveal],
  ]),
  "in doubt": new Map([
    ["y", (session, review) => settle(session, review, { done: true })],
    ["n", (session, review) => settle(session, review, { done: false })],
  ]),
  handoff: new Map([["r", resume]]),
  frozen: new Map([["r", resume]]),
};

export function press(session: Session, key: Key): void {
  session.notice = undefined;
  if (session.prompt) type(session, session.prompt, key);
  else if (session.pager) read(session, session.pager, key);
  else {
    const by = movement(key, ROWS_PER_JUMP);
    if (by) move(session, by);
    else LIST_KEYS.get(key.name)?.(session);
  }
  session.changed();
}

function type(session: Session, prompt: Prompt, { name, text }: Key): void {
  if (name === "escape") session.prompt = undefined;
  else if (session.isBusy) return;
  else if (name === "return") prompt.submit(prompt.text.trim());
  else if (name === "tab") prompt.tab?.press();
  else if (name === "backspace") prompt.text = [...prompt.text].slice(0, -1).join("");
  else if (name === "ctrl-u") prompt.text = "";
  else prompt.text += text;
}

function read(session: Session, pager: Pager, key: Key): void {
  const { review } = session;
  const action = review && PAGE_KEYS[review.item.kind].get(key.name);
  if (pager.closesOn(key.name)) session.open(undefined);
  else if (action) action(session, review);
  else if (key.name === "g" && review?.item.kind !== "approval") startGoal(session);
  else pager.move(movement(key, pager.height - 1));
}

/** How many rows a key moves, downwards. */
function movement({ name }: Key, jump: number): number {
  if (name === "up" || name === "k") return -1;
  if (name === "down" || name === "j") return 1;
  if (name === "pageup") return -jump;
  if (name === "pagedown" || name === " ") return jump;
  if (name === "home") return -Infinity;
  return name === "end" || name === "G" ? Infinity : 0;
}

function move(session: Session, by: number): void {
  const { pane, store } = session;
  if (pane === "runs") store.moveInRuns(by);
  else if (pane === "log") store.moveInLog(by);
  else {
    const { rows, selected } = store.inbox;
    const row = rows[clamp((selected ? rows.indexOf(selected) : -1) + by, 0, rows.length - 1)];
    store.inbox.selected = row;
    if (row) store.select(row.item.run);
  }
}

function nextPane(session: Session): void {
  const { inbox, selected: run } = session.store;
  const panes = PANES.filter((pane) => pane !== "waiting" || inbox.rows.length || session.pane === pane);
  // Passing through leaves the selected run as it is.
  const row = inbox.find((item) => item.run === run) ?? inbox.find(() => true) ?? inbox.rows[0];
  session.pane = panes[(panes.indexOf(session.pane) + 1) % panes.length] ?? "runs";
  inbox.selected = session.pane === "waiting" ? row : undefined;
}

function openAndDeny(session: Session): void {
  openApproval(session);
  if (session.review) deny(session, session.review);
}
