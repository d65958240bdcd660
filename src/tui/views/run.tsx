import type { RunAtStep, RunDetail } from "../../operator/client.js";
import { localTime, paint, paintStatus } from "../../terminal/style.js";
import type { LogWindow } from "../log-window.js";
import type { Session } from "../session.js";
import { brief, count } from "../text.js";
import { toolsOf } from "../tools-of.js";
import { type Area, around, marker, Pane, remark } from "./parts.js";

const LABEL_WIDTH = 8;
/** The most common types fit. The rare long ones push their own row aside, and not the whole column. */
const TYPE_WIDTH = "run_started".length;
const ROOMY = 60;

export function RunPane({ session: { board }, width, height }: Area & { session: Session }) {
  const { run, offer } = board;
  if (!run) return <Pane title="Run" rows={[remark("Loading…")]} {...{ width, height }} />;
  const rows = factsOf(run, offer).map(([label, text]) => `  ${paint("dim", label.padEnd(LABEL_WIDTH))}${text}`);
  const note = `${paintStatus(brief(run.status))} ${paint("dim", `· step ${count(run.step)}`)}`;
  return <Pane title={brief(run.name ?? run.id)} {...{ note, rows, width, height }} />;
}

/** The most telling first, for a screen that has no room for all. */
function factsOf(run: RunDetail, offer: RunAtStep | undefined): [string, string][] {
  const outer = offer?.active.filter((name) => !offer.state.includes(name)) ?? [];
  const inside = outer.length ? paint("dim", ` in ${brief(outer.join(", "))}`) : "";
  const { offered, hidden, yours } = toolsOf(run, offer);
  const none = paint("dim", offer ? "nothing" : "not known");
  const facts: [string, string][] = [
    ["State", paint("bold", brief((offer ?? run).state.join(", "))) + inside],
    ["Offer", offered.length ? paint("green", brief(offered.join(", "))) : none],
    ["Frozen", brief(run.frozen ?? "")],
    ["Yours", brief(yours.join(", "))],
    ["Hidden", run.frozen === null ? brief(hidden.join(", ")) : ""],
    ["Error", run.error ? paint("red", brief(`${run.error.code}: ${run.error.message}`)) : ""],
    ["Due", run.workDue ? "calls wait for a process that serves this run" : ""],
    ["Goal", brief(run.goal)],
  ];
  return facts.filter(([, text]) => text);
}

export function LogPane({ session: { board, pane }, width, height }: Area & { session: Session }) {
  const { log } = board;
  const hasFocus = pane === "log";
  if (!log) return <Pane title="Log" rows={[]} {...{ hasFocus, width, height }} />;
  const cursor = log.rows[log.index];
  const stepWidth = String(log.lastStep).length;
  const rows = around(log.rows, log.index, height).map(({ step, time, type, outcome, details }) => {
    const when = String(step).padStart(stepWidth) + (width >= ROOMY ? ` ${localTime(time).slice(-8)}` : "");
    const cells = [paint("dim", when), signOf(outcome), type.padEnd(TYPE_WIDTH), details];
    return marker(hasFocus && step === cursor?.step) + cells.join(" ");
  });
  const isEmpty = !rows.length && log.readingAt === undefined;
  return (
    <Pane
      title={log.filter ? `Log /${brief(log.filter)}` : "Log"}
      note={paint("dim", placeIn(log))}
      rows={isEmpty ? [remark("No event matches. Esc clears the filter.")] : rows}
      {...{ hasFocus, width, height }}
    />
  );
}

/** Long arguments push the outcome off the row, so it has a sign at the front too. */
function signOf(outcome: string | undefined): string {
  if (outcome === "success") return paint("green", "✓");
  if (outcome === "refused") return paint("magenta", "⊘");
  return outcome === "failure" ? paint("red", "✗") : " ";
}

function placeIn({ filter, readingAt, isFollowing, rows, index, lastStep }: LogWindow): string {
  if (filter && readingAt !== undefined) return `searching, at step ${count(readingAt)}`;
  return isFollowing ? "following" : `step ${count(rows[index]?.step ?? 1)} of ${count(lastStep)} · End follows`;
}
