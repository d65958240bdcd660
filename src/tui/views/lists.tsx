import { formatCount } from "../../common/counted.js";
import { describeClosure } from "../../operator/describe/closure.js";
import { describeSigners } from "../../operator/describe/signers.js";
import { glimpseOfCall } from "../../operator/describe/summary.js";
import { paint, paintStatus } from "../../terminal/style.js";
import { type InboxRow, isClosed, nameOfRun, type WaitingItem } from "../inbox.js";
import type { Session } from "../session.js";
import type { Store } from "../store.js";
import { excerpt, fit, timeFromNow } from "../text.js";
import { type Area, columnWidth, dimRow, marker, Pane, visibleSlice } from "./parts.js";

const STATUS_WIDTH = "succeeded".length;
const KIND_WIDTH = "approval".length;
const AGE_WIDTH = "119m".length;
const WIDE_COLUMNS = 60;

export function RunsPane({ session: { store, pane }, width, height }: Area & { session: Session }) {
  const { page = [], skipped, hasOlder, search } = store.runs;
  const hasFocus = pane === "runs";
  const index = page.findIndex(({ id }) => id === store.selected);
  const runs = page.map((run) => ({ ...run, name: excerpt(run.name ?? run.id), workflow: excerpt(run.workflow) }));
  const widthOf = (field: "name" | "workflow", share: number) =>
    columnWidth(
      runs.map((run) => run[field]),
      width * share,
    );
  const [nameWidth, workflowWidth] = [widthOf("name", 0.3), widthOf("workflow", 0.2)];
  const rows = visibleSlice(runs, index, height).map(({ id, name, workflow, status, state, updatedAt }) => {
    const cells = [
      fit(id === store.selected ? paint("bold", name) : name, nameWidth),
      width >= WIDE_COLUMNS && paint("dim", fit(workflow, workflowWidth)),
      fit(paintStatus(excerpt(status)), STATUS_WIDTH),
      excerpt(state.join(", ")),
    ];
    const row = marker(id === store.selected, hasFocus) + cells.filter(Boolean).join("  ");
    return `${fit(row, width - AGE_WIDTH - 3)} ${paint("dim", timeFromNow(updatedAt).padStart(AGE_WIDTH))}`;
  });
  const total = `${formatCount(skipped + page.length)}${hasOlder ? "+" : ""}`;
  const note = page.length ? paint("dim", index < 0 ? total : `${formatCount(skipped + index + 1)} of ${total}`) : "";
  return (
    <Pane
      title={search ? `Runs /${excerpt(search)}` : "Runs"}
      rows={page.length ? rows : whyNoRuns(store)}
      {...{ note, hasFocus, width, height }}
    />
  );
}

function whyNoRuns({ runs, errors }: Store): string[] {
  if (runs.page && runs.search) return [dimRow("No run matches. Esc ends the search.")];
  if (!runs.page) return [dimRow(errors.size ? "The runs can't be read. Trying again…" : "Loading…")];
  return [
    "",
    "  No runs yet. Each shows here as it starts.",
    "",
    `  pawl serve WORKFLOW  ${paint("dim", "gates an agent's tools, as its MCP server")}`,
    `  g                    ${paint("dim", "starts a goal")}`,
  ];
}

export function WaitingPane({ session, width, height }: Area & { session: Session }) {
  const { rows: all, open, selected } = session.store.inbox;
  const hasFocus = session.pane === "waiting";
  const anchor = selected ?? open[0];
  const shown = visibleSlice(all, anchor ? all.indexOf(anchor) : 0, height);
  const nameOf = ({ item }: InboxRow) => excerpt(nameOfRun(item));
  const nameWidth = columnWidth(shown.map(nameOf), width * 0.3);
  const rows = shown.map((row) => {
    const { item } = row;
    const cells = isClosed(row)
      ? [paint("dim", "closed".padEnd(KIND_WIDTH)), closedSummary(row)]
      : [paint(COLOURS[item.kind], item.kind.padEnd(KIND_WIDTH)), summary(item)];
    return marker(row === selected) + [fit(nameOf(row), nameWidth), ...cells].join("  ");
  });
  const index = selected ? open.indexOf(selected) : -1;
  const place = `${index < 0 ? "" : `${index + 1} of `}${formatCount(open.length)}`;
  return (
    <Pane
      title="Waiting for you"
      note={open.length ? paint("yellow", place) : ""}
      rows={rows.length ? rows : [dimRow("Nothing.")]}
      {...{ hasFocus, width, height }}
    />
  );
}

const COLOURS = { approval: "yellow", "in doubt": "red", handoff: "magenta", frozen: "cyan" } as const;

function summary(item: WaitingItem): string {
  if (item.kind === "frozen") return excerpt(item.reason);
  if (item.kind === "handoff") {
    return `in ${excerpt(item.state)} ${paint("dim", `for ${timeFromNow(item.since)}`)}  ${excerpt(item.instructions.join(" ").replace(/\s+/g, " "))}`;
  }
  const tool = paint("bold", excerpt(item.tool));
  if (item.kind === "in doubt") return `${tool} was sent, and no answer came`;
  const left = paint("dim", `${timeFromNow(item.expiresAt)} left`);
  const texts = [describeSigners(item), item.message ?? glimpseOfCall(item)];
  return [tool, left, ...texts.flatMap((text) => (text ? excerpt(text) : []))].join("  ");
}

function closedSummary({ item, closure }: InboxRow): string {
  const subject = "tool" in item ? item.tool : item.kind === "handoff" ? `handoff in ${item.state}` : "freeze";
  return `${paint("dim", excerpt(subject))}  ${excerpt(closure ? describeClosure(closure) : "")}`;
}
