import type { LogEvent, RunAtStep, RunDetail } from "../operator/client.js";
import { approvalFacts, doubtFacts, type Facts, resolveCommand, runAndWorkflow, runFacts } from "../terminal/facts.js";
import { localTime } from "../terminal/style.js";
import type { InboxItem } from "./inbox.js";
import { groupTools } from "./offer.js";
import type { Page } from "./pager.js";

type Lines = Page["lines"];

export const HELP: Page = {
  title: "Keys",
  lines: [
    ...fields({
      Tab: "go to the next pane: runs, waiting, log",
      "↑ ↓  k j": "move by a row",
      "PgUp PgDn": "move by a screen; so does Space",
      "Home End": "go to the start or the end; at its end, the log follows",
      Enter: "open the run, the waiting item or the event, in full",
      "/": "filter the log: a line must have every word",
      Esc: "go back, or clear the filter",
    }),
    { text: "" },
    ...fields({
      a: "read a call that waits; then y approves it",
      v: "reveal what is hidden in it as a secret; this is recorded",
      d: "deny a call that waits, with a reason for the model",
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
  lines: [
    { text: "A goal needs a daemon that hosts its workflow, and this ledger has none." },
    ...section("Start one in another terminal, then press g again", [{ text: "  pawl daemon start WORKFLOW" }]),
    ...section("Or work one goal there, and watch it here", [{ text: '  pawl run WORKFLOW --goal "…"' }]),
    { text: "" },
    { text: "If you gave this view a --ledger, give them the same.", style: "dim" },
  ],
};

export function runPage(run: RunDetail, offer: RunAtStep | undefined): Page {
  const { offered, hidden, yours } = groupTools(run, offer);
  const list = (texts: readonly string[]) => texts.map((text) => ({ text: `  ${text}` }));
  return {
    title: `${run.name ?? run.id} at step ${run.step}`,
    lines: [
      ...fields({ ...runFacts(run), State: (offer?.active ?? run.state).join(", ") }),
      ...section("On offer to the model", list(offered)),
      ...section("Hidden from it", list(hidden)),
      ...section(`On offer to you, with: pawl act ${run.id} TOOL [JSON]`, list(yours)),
      ...section("Variables", Object.keys(run.vars).length ? json(run.vars) : []),
    ],
  };
}

export function eventPage({ step, time, type, actor, ...data }: LogEvent): Page {
  const lines = [...fields({ Time: localTime(time), By: actor }), ...section("Recorded", json(data))];
  return { title: `Step ${step}: ${type}`, lines };
}

export function waitingPage(item: InboxItem): Page {
  const name = item.runName ?? item.run;
  const Run = runAndWorkflow(item);
  switch (item.kind) {
    case "approval": {
      const lines = [...fields(approvalFacts(item, "press v.")), ...section("Arguments", json(item.arguments))];
      return { title: `Approve ${item.tool} for ${name}?`, lines };
    }
    case "in doubt": {
      const command = `  ${resolveCommand(item)}`;
      const lines = [
        ...fields(doubtFacts(item)),
        ...section("It was sent, and no answer came. Find out whether it happened, then", [{ text: command }]),
        ...section("Arguments", json(item.arguments)),
      ];
      return { title: `${item.tool} is in doubt`, lines };
    }
    case "handoff": {
      const acts = item.tools.flatMap(
        ({ name: tool, description }): Lines => [
          { text: `  pawl act ${item.run} ${tool}` },
          { text: `    ${description}`, style: "dim" },
        ],
      );
      const about = fields({ Run, State: item.state, Since: localTime(item.since), Goal: item.goal });
      return { title: `${name} was handed to a person`, lines: [...about, ...section("On offer to you", acts)] };
    }
    case "frozen":
      return { title: `${name} is frozen`, lines: fields({ Run, Reason: item.reason }) };
  }
}

function fields(facts: Facts): Lines {
  return Object.entries(facts).flatMap(([label, text]) => (text ? { label, text } : []));
}

function section(heading: string, lines: Lines): Lines {
  return lines.length ? [{ text: "" }, { text: heading, style: "bold" }, ...lines] : [];
}

/** JSON keeps a value's own line breaks from passing for ours. */
function json(value: unknown): Lines {
  return JSON.stringify(value, null, 2)
    .split("\n")
    .map((text) => ({ text }));
}
