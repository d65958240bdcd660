import { counted, formatCount } from "../../common/counted.js";
import type { RunDetail, RunNow } from "../../operator/client.js";
import { describeTries } from "../../operator/describe/model-waits.js";
import { describeFate, fateOf } from "../../operator/describe/rollbacks.js";
import { localTime, paint, paintStatus } from "../../terminal/style.js";
import { groupTools } from "../group-tools.js";
import { LogSearch } from "../log-search.js";
import type { LogWindow } from "../log-window.js";
import type { Session } from "../session.js";
import { excerpt, timeFromNow } from "../text.js";
import { type Area, dimRow, marker, Pane, visibleSlice } from "./parts.js";

const LABEL_WIDTH = 8;
/** The most common types fit. The rare long ones push their own row aside, and not the whole column. */
const TYPE_WIDTH = "run_started".length;
const WIDE_COLUMNS = 60;

export function RunPane({ session: { store }, width, height }: Area & { session: Session }) {
  const { run, offer } = store;
  if (!run)
    return (
      <Pane title="Run" rows={[dimRow(store.selected ? "Loading…" : "No run is selected.")]} {...{ width, height }} />
    );
  const rows = factsOf(run, offer).map(([label, text]) => `  ${paint("dim", label.padEnd(LABEL_WIDTH))}${text}`);
  const note = `${paintStatus(excerpt(run.status))} ${paint("dim", `· step ${formatCount(run.step)}`)}`;
  return <Pane title={excerpt(run.name ?? run.id)} {...{ note, rows, width, height }} />;
}

/** The most telling first, for a screen that has no room for all. */
function factsOf(run: RunDetail, offer: RunNow | undefined): [string, string][] {
  const outer = offer?.active.filter((name) => !offer.state.includes(name)) ?? [];
  const inside = outer.length ? paint("dim", ` in ${excerpt(outer.join(", "))}`) : "";
  const { offered, hidden, yours } = groupTools(run, offer);
  const waits = excerpt(
    run.modelWaits
      .map((wait) => `${wait.model}, asked ${timeFromNow(wait.since)} ago. ${describeTries(wait)}`)
      .join(" "),
  );
  const none = paint("dim", offer ? "nothing" : "not known");
  const facts: [string, string][] = [
    ["State", paint("bold", excerpt((offer ?? run).state.join(", "))) + inside],
    ["Model", waits ? paint("yellow", waits) : ""],
    ["Offer", offered.length ? paint("green", excerpt(offered.join(", "))) : none],
    ["Frozen", excerpt(run.frozen ?? "")],
    ["Yours", excerpt(yours.join(", "))],
    ["Hidden", run.frozen === null ? excerpt(hidden.join(", ")) : ""],
    ["Error", run.error ? paint("red", excerpt(`${run.error.code}: ${run.error.message}`)) : ""],
    ["Due", run.workDue ? "calls wait for a process that serves this run" : ""],
    ["Goal", excerpt(run.goal)],
  ];
  return facts.filter(([, text]) => text);
}

export function LogPane({ session: { store, pane }, width, height }: Area & { session: Session }) {
  const { log } = store;
  const hasFocus = pane === "log";
  if (!log) return <Pane title="Log" rows={[]} {...{ hasFocus, width, height }} />;
  const cursor = log.rows[log.index];
  const stepWidth = String(log.lastStep).length;
  const rows = visibleSlice(log.rows, log.index, height).map(({ step, time, type, outcome, isCut, details }) => {
    const when = String(step).padStart(stepWidth) + (width >= WIDE_COLUMNS ? ` ${localTime(time).slice(-8)}` : "");
    const fate = fateOf({ step }, store.fates);
    // Long arguments push the end of a line off the screen, so these go before it.
    const flags = [fate && describeFate(fate), isCut && "excerpt"].flatMap((flag) =>
      flag ? paint("yellow", `[${flag}]`) : [],
    );
    const cells = [paint("dim", when), signOf(outcome), type.padEnd(TYPE_WIDTH), ...flags, details];
    return marker(hasFocus && step === cursor?.step) + cells.join(" ");
  });
  const isEmpty = !rows.length && log instanceof LogSearch && log.hasAnswer;
  return (
    <Pane
      title={store.logQuery ? `Log /${excerpt(store.logQuery)}` : "Log"}
      note={paint("dim", log instanceof LogSearch ? placeInMatches(log) : placeInLog(log))}
      rows={isEmpty ? [dimRow("No event matches. Only calls are searched. Esc ends the search.")] : rows}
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

function placeInLog({ isFollowing, step, lastStep }: LogWindow): string {
  return isFollowing ? "following" : `step ${formatCount(step)} of ${formatCount(lastStep)} · End follows`;
}

function placeInMatches({ hasAnswer, hasOlder, rows }: LogSearch): string {
  if (!hasAnswer) return "searching";
  return `${hasOlder ? "the newest " : ""}${counted(rows.length, "call")}`;
}
