import type { Workflow } from "../../workflow/index.js";
import { pendingText } from "../calls/approvals.js";
import { refusedStepNotes } from "../calls/refused-steps.js";
import type { Moment } from "../draft.js";
import type { Approval, Run } from "../run.js";
import { leavesOf, type Status, statusOf } from "../status.js";
import { instructions } from "./instructions.js";
import { type OfferedTool, offer } from "./offer.js";

/** All that a model may know of its run: no variable, guard, bound value, hidden tool or edge. */
export interface Briefing {
  readonly state: string[];
  readonly status: Status;
  readonly instructions: string[];
  /** What holds the run up, which steps a person did not let through, and how its last write ended. */
  readonly notes: string[];
  readonly tools: OfferedTool[];
}

const STATUS_NOTES: Partial<Record<Status, string>> = {
  frozen: "The run is frozen. Nothing can be done until an operator resumes it.",
  in_doubt: "A write was sent and its outcome is not known. Do not repeat it: an operator will settle it.",
  succeeded: "The run is over: it succeeded.",
  failed: "The run is over: it failed.",
  cancelled: "The run is over: it was cancelled.",
};

export function brief(moment: Moment): Briefing {
  const { run, gate } = moment;
  const status = statusOf(gate.workflow, run);
  const pending = run.approvals
    .filter((approval) => approval.status === "pending")
    .map((approval) => pendingText(approval, isModelsTool(gate.workflow, approval)));
  const faults = run.ended ? [] : [...gate.catalog.values()].map(({ fault }) => fault);
  const handoff = status === "waiting" && !pending.length ? "The run is waiting for a person." : undefined;
  return {
    state: leavesOf(gate.workflow, run),
    status,
    instructions: instructions(moment),
    notes: [STATUS_NOTES[status], handoff, ...refusedStepNotes(run), ...pending, lastWriteText(run), ...faults].filter(
      (note) => note !== undefined,
    ),
    tools: offer(moment),
  };
}

/** The model has never heard of a step, or of an operator's or a minion's tool. */
function isModelsTool({ calls }: Workflow, { call, minion }: Approval): boolean {
  const asked = calls.get(call);
  return asked?.kind === "tool" && !asked.byOperator && minion === undefined;
}

function lastWriteText({ lastWrite }: Run): string | undefined {
  if (!lastWrite) return undefined;
  const { tool, outcome, code } = lastWrite;
  if (outcome === "running") return `Last write: ${tool}, which is still running.`;
  return `Last write: ${tool}, which ended in ${outcome}${code ? ` (${code})` : ""}.`;
}
