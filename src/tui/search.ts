import { LogWindow } from "./log-window.js";
import type { Pane, Session } from "./session.js";

export function searchRuns(session: Session): void {
  const submit = (search: string) => {
    session.prompt = undefined;
    session.store.searchRuns(search);
    focus(session, "runs");
  };
  const text = session.store.runs.search;
  session.prompt = { label: "Find a run", text, placeholder: "a part of its name", verb: "find", submit };
}

export function searchLog(session: Session): void {
  const submit = (query: string) => {
    session.prompt = undefined;
    session.store.searchLog(query);
  };
  const placeholder = "words, refused, tool:NAME, rule:NAME, caller:NAME";
  session.prompt = { label: "Find a call", text: session.store.logQuery, placeholder, verb: "find", submit };
}

/** Past the last refusal comes the first again, and the other way round. */
export function goToRefusal(session: Session, which: "next" | "previous"): void {
  const { store, client } = session;
  const { log } = store;
  if (!log) return;
  const step = log.isFollowing ? undefined : log instanceof LogWindow ? log.step : log.rows[log.index]?.step;
  const find = async (from?: number) =>
    (await client.refusal(log.run, which === "next" ? { after: from ?? 0 } : { before: from })).step;
  void session.attempt(async () => {
    const nearest = await find(step);
    const found = nearest ?? (step === undefined ? null : await find());
    if (found === null) return { text: "No call of this run was refused." };
    if (store.log !== log) return undefined;
    store.showStep(found);
    focus(session, "log");
    if (nearest !== null) return undefined;
    return {
      text: which === "next" ? "No later refusal. This is the first." : "No earlier refusal. This is the last.",
    };
  });
}

function focus(session: Session, pane: Exclude<Pane, "waiting">): void {
  session.pane = pane;
  session.store.inbox.selected = undefined;
}
