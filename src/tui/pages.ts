import type { LogEvent, RunDetail, RunNow, WriteFate } from "../operator/client.js";
import { whoDid } from "../operator/describe/events.js";
import { cutsOf, describeCut } from "../operator/describe/excerpts.js";
import { describeFate, fateOf } from "../operator/describe/rollbacks.js";
import { type Facts, runFacts } from "../terminal/facts.js";
import { localTime } from "../terminal/style.js";
import { groupTools } from "./group-tools.js";
import type { Page } from "./pager.js";

export type Lines = Page["lines"];

export const HELP: Page = {
  title: "Keys",
  lines: [
    ...fields({
      Tab: "go to the next pane: runs, waiting, log",
      "↑ ↓  k j": "move by a row",
      "PgUp PgDn": "move by a screen; so does Space",
      "Home End": "go to the start or the end; at its end, the log follows",
      Enter: "open the run, the waiting item or the event, in full",
      s: "find runs by a part of the name, or the start of the id",
      "/": "find calls: words, refused, tool:NAME, rule:NAME, caller:NAME",
      "n N": "go to the run's next refusal, or the one before",
      Esc: "go back, end a search, or clear what has closed",
    }),
    { text: "" },
    ...fields({
      a: "read a call that waits; then y approves it",
      v: "reveal what is hidden in it as a secret; this is recorded",
      d: "deny a call that waits, with a reason for the model",
      "y n": "in a write in doubt: settle it as done, or as not done",
      f: "freeze the selected run, so that it offers nothing",
      r: "resume it",
      g: "start a goal in a workflow that the daemon hosts",
    }),
    { text: "" },
    ...fields({ "Ctrl-L": "draw the screen again", "q  Ctrl-C": "quit; the runs go on" }),
  ],
};

export const NO_DAEMON: Page = {
  title: "Start a goal",
  closesOnlyOnEscape: true,
  lines: [
    { text: "A goal needs a daemon that hosts its workflow, and this ledger has none." },
    ...section("Start one in another terminal, then press g again", [{ text: "  pawl daemon start WORKFLOW" }]),
    ...section("Or work one goal there, and watch it here", [{ text: '  pawl run WORKFLOW --goal "…"' }]),
    { text: "" },
    { text: "If you gave this view a --ledger, give them the same.", style: "dim" },
  ],
};

const UNLISTED = "  Its servers were not asked: one may lack a tool, or a lock withhold it.";

export function runPage(run: RunDetail, offer: RunNow | undefined): Page {
  const { offered, hidden, yours } = groupTools(run, offer);
  const list = (texts: readonly string[]) => texts.map((text) => ({ text: `  ${text}` }));
  return {
    title: `${run.name ?? run.id} at step ${run.step}`,
    lines: [
      ...fields({ ...runFacts(run), State: (offer?.active ?? run.state).join(", ") }),

      ...section("On offer to the model", list(offered)),
      ...(offer?.isUnlisted && offered.length ? [{ text: UNLISTED, style: "dim" as const }] : []),
      ...section("Hidden from it", list(hidden)),
      ...section(`On offer to you, with: pawl act ${run.id} TOOL [JSON]`, list(yours)),
      ...section("Variables", Object.keys(run.vars).length ? json(run.vars) : []),
    ],
  };
}

export function eventPage(event: LogEvent, fates: readonly WriteFate[]): Page {
  const { step, time, type, actor, ...data } = event;
  const fate = fateOf(event, fates);
  const cuts = Object.entries(cutsOf(event)).map(([path, bytes]) => `${path} was ${describeCut(bytes)}`);
  const facts = {
    Time: localTime(time),
    By: whoDid(event),
    Undoes: "undoes" in event ? `the write of step ${event.undoes}` : null,
    Rollback: fate ? describeFate(fate) : null,
    Excerpt: cuts.join("; "),
  };
  return { title: `Step ${step}: ${type}`, lines: [...fields(facts), ...section("Recorded", json(data))] };
}

export function fields(facts: Facts): Lines {
  return Object.entries(facts).flatMap(([label, text]) => (text ? { label, text } : []));
}

export function section(heading: string, lines: Lines): Lines {
  return lines.length ? [{ text: "" }, { text: heading, style: "bold" }, ...lines] : [];
}

/** JSON keeps a value's own line breaks from passing for ours. */
export function json(value: unknown): Lines {
  return JSON.stringify(value, null, 2)
    .split("\n")
    .map((text) => ({ text }));
}
