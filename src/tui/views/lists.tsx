import { paint, paintStatus } from "../../terminal/style.js";
import type { Board } from "../board.js";
import type { Session } from "../session.js";
import { brief, count, distance, fit } from "../text.js";
import type { Waiting } from "../waiting.js";
import { type Area, around, columnWidth, marker, Pane, remark } from "./parts.js";

const STATUS_WIDTH = "succeeded".length;
const AGE_WIDTH = "119m".length;
const ROOMY = 60;

export function RunsPane({ session: { board, pane }, width, height }: Area & { session: Session }) {
  const { page = [], skipped, hasOlder } = board.runs;
  const hasFocus = pane === "runs";
  const index = page.findIndex(({ id }) => id === board.selected);
  const runs = page.map((run) => ({ ...run, name: brief(run.name ?? run.id), workflow: brief(run.workflow) }));
  const widthOf = (field: "name" | "workflow", share: number) =>
    columnWidth(
      runs.map((run) => run[field]),
      width * share,
    );
  const [nameWidth, workflowWidth] = [widthOf("name", 0.3), widthOf("workflow", 0.2)];
  const rows = around(runs, index, height).map(({ id, name, workflow, status, state, updatedAt }) => {
    const cells = [
      fit(id === board.selected ? paint("bold", name) : name, nameWidth),
      width >= ROOMY && paint("dim", fit(workflow, workflowWidth)),
      fit(paintStatus(brief(status)), STATUS_WIDTH),
      brief(state.join(", ")),
    ];
    const row = marker(id === board.selected, hasFocus) + cells.filter(Boolean).join("  ");
    return `${fit(row, width - AGE_WIDTH - 3)} ${paint("dim", distance(updatedAt).padStart(AGE_WIDTH))}`;
  });
  const total = `${count(skipped + page.length)}${hasOlder ? "+" : ""}`;
  const note = page.length ? paint("dim", index < 0 ? total : `${count(skipped + index + 1)} of ${total}`) : "";
  return <Pane title="Runs" rows={page.length ? rows : whyNoRuns(board)} {...{ note, hasFocus, width, height }} />;
}

function whyNoRuns({ runs, problems }: Board): string[] {
  if (!runs.page) return ["", remark(problems.size ? "The runs can't be read. Trying again…" : "Loading…")];
  return [
    "",
    "  No runs yet. Each shows here as it starts.",
    "",
    `  pawl serve WORKFLOW  ${paint("dim", "gates an agent's tools, as its MCP server")}`,
    `  g                    ${paint("dim", "starts a goal")}`,
  ];
}

export function WaitingPane({ session, width, height }: Area & { session: Session }) {
  const { waiting } = session.board;
  const hasFocus = session.pane === "waiting";
  const index = hasFocus ? waiting.findIndex(({ key }) => key === session.waitingKey) : -1;
  const shown = around(waiting, index, height);
  const nameOf = ({ runName, run }: Waiting) => brief(runName ?? run);
  const nameWidth = columnWidth(shown.map(nameOf), width * 0.3);
  const rows = shown.map((item) => {
    const cells = [fit(nameOf(item), nameWidth), paint(COLOURS[item.kind], item.kind.padEnd(8)), summary(item)];
    return marker(item === waiting[index]) + cells.join("  ");
  });
  const place = `${index < 0 ? "" : `${index + 1} of `}${count(waiting.length)}`;
  return (
    <Pane
      title="Waiting for you"
      note={waiting.length ? paint("yellow", place) : ""}
      rows={rows.length ? rows : [remark("Nothing.")]}
      {...{ hasFocus, width, height }}
    />
  );
}

const COLOURS = { approval: "yellow", "in doubt": "red", handoff: "magenta", frozen: "cyan" } as const;

function summary(item: Waiting): string {
  if (item.kind === "frozen") return brief(item.reason);
  if (item.kind === "handoff") return `in ${brief(item.state)} ${paint("dim", `for ${distance(item.since)}`)}`;
  const tool = paint("bold", brief(item.tool));
  if (item.kind === "in doubt") return `${tool} was sent, and no answer came`;
  return [tool, paint("dim", `${distance(item.expiresAt)} left`), brief(item.message ?? "")].join("  ");
}
