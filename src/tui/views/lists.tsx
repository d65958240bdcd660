import { paint, paintStatus } from "../../terminal/style.js";
import type { InboxItem } from "../inbox.js";
import type { Session } from "../session.js";
import type { Store } from "../store.js";
import { excerpt, fit, formatCount, timeFromNow } from "../text.js";
import { type Area, columnWidth, dimRow, marker, Pane, visibleSlice } from "./parts.js";

const STATUS_WIDTH = "succeeded".length;
const AGE_WIDTH = "119m".length;
const WIDE_COLUMNS = 60;

export function RunsPane({ session: { store, pane }, width, height }: Area & { session: Session }) {
  const { page = [], skipped, hasOlder } = store.runs;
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
  return <Pane title="Runs" rows={page.length ? rows : whyNoRuns(store)} {...{ note, hasFocus, width, height }} />;
}

function whyNoRuns({ runs, errors }: Store): string[] {
  if (!runs.page) return ["", dimRow(errors.size ? "The runs can't be read. Trying again…" : "Loading…")];
  return [
    "",
    "  No runs yet. Each shows here as it starts.",
    "",
    `  pawl serve WORKFLOW  ${paint("dim", "gates an agent's tools, as its MCP server")}`,
    `  g                    ${paint("dim", "starts a goal")}`,
  ];
}

export function WaitingPane({ session, width, height }: Area & { session: Session }) {
  const { waiting } = session.store;
  const hasFocus = session.pane === "waiting";
  const index = hasFocus ? waiting.findIndex(({ key }) => key === session.waitingKey) : -1;
  const shown = visibleSlice(waiting, index, height);
  const nameOf = ({ runName, run }: InboxItem) => excerpt(runName ?? run);
  const nameWidth = columnWidth(shown.map(nameOf), width * 0.3);
  const rows = shown.map((item) => {
    const cells = [fit(nameOf(item), nameWidth), paint(COLOURS[item.kind], item.kind.padEnd(8)), summary(item)];
    return marker(item === waiting[index]) + cells.join("  ");
  });
  const place = `${index < 0 ? "" : `${index + 1} of `}${formatCount(waiting.length)}`;
  return (
    <Pane
      title="Waiting for you"
      note={waiting.length ? paint("yellow", place) : ""}
      rows={rows.length ? rows : [dimRow("Nothing.")]}
      {...{ hasFocus, width, height }}
    />
  );
}

const COLOURS = { approval: "yellow", "in doubt": "red", handoff: "magenta", frozen: "cyan" } as const;

function summary(item: InboxItem): string {
  if (item.kind === "frozen") return excerpt(item.reason);
  if (item.kind === "handoff") return `in ${excerpt(item.state)} ${paint("dim", `for ${timeFromNow(item.since)}`)}`;
  const tool = paint("bold", excerpt(item.tool));
  if (item.kind === "in doubt") return `${tool} was sent, and no answer came`;
  return [tool, paint("dim", `${timeFromNow(item.expiresAt)} left`), excerpt(item.message ?? "")].join("  ");
}
