import { approve, deny, filterLog, freeze, openSelected, resume, reveal, review } from "./actions.js";
import { startGoal } from "./goal.js";
import type { Pager } from "./pager.js";
import { HELP } from "./pages.js";
import { PANES, type Prompt, type Session } from "./session.js";
import type { Key } from "./terminal.js";
import { clamp } from "./text.js";

const ROWS_PER_JUMP = 10;

const LIST_KEYS = new Map<string, (session: Session) => void>([
  ["tab", nextPane],
  ["return", openSelected],
  ["/", filterLog],
  ["escape", ({ store }) => store.filterLog("")],
  ["a", review],
  ["d", reviewAndDeny],
  ["f", freeze],
  ["r", resume],
  ["g", startGoal],
  ["?", (session) => session.open(HELP)],
  ["q", (session) => session.quit()],
]);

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
  else if (name === "return") prompt.submit(prompt.text.trim());
  else if (name === "tab") prompt.tab?.press();
  else if (name === "backspace") prompt.text = [...prompt.text].slice(0, -1).join("");
  else if (name === "ctrl-u") prompt.text = "";
  else prompt.text += text;
}

function read(session: Session, pager: Pager, key: Key): void {
  if (key.name === "escape" || key.name === "q") session.open(undefined);
  else if (key.name === "y") approve(session);
  else if (key.name === "v") reveal(session);
  else if (key.name === "d") deny(session);
  else if (key.name === "g" && !session.review) startGoal(session);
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
  const { pane, store, waitingKey } = session;
  if (pane === "runs") store.moveInRuns(by);
  else if (pane === "log") store.moveInLog(by);
  else {
    const index = store.waiting.findIndex(({ key }) => key === waitingKey);
    const item = store.waiting[clamp(index + by, 0, store.waiting.length - 1)];
    session.waitingKey = item?.key;
    if (item) store.select(item.run);
  }
}

function nextPane(session: Session): void {
  const { store } = session;
  const panes = PANES.filter((pane) => pane !== "waiting" || store.waiting.length || session.pane === pane);
  session.pane = panes[(panes.indexOf(session.pane) + 1) % panes.length] ?? "runs";
  // Passing through leaves the selected run as it is.
  if (session.pane === "waiting") {
    session.waitingKey = (store.waiting.find(({ run }) => run === store.selected) ?? store.waiting[0])?.key;
  }
}

function reviewAndDeny(session: Session): void {
  review(session);
  deny(session);
}
