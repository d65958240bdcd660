import type { StoredRun } from "../ledger/index.js";
import { readHistory } from "../runs/index.js";
import {
  endOfStep,
  type HistoryEvent,
  leavesDoubt,
  PAWL,
  type PastEvent,
  sameJson,
  undoneBefore,
  writesAfter,
} from "../states/index.js";
import { editedWorkflowFor } from "./edited-file.js";
import { requireStep } from "./run-at-step.js";
import { orUndefined, type RunRegistry } from "./run-registry.js";
import type { RollbackPlan, WriteFate } from "./types.js";

/** What a rollback to a step would restore and pass, by the gate's own reckoning. It changes nothing. */
export async function planRollback(registry: RunRegistry, stored: StoredRun, to: number): Promise<RollbackPlan> {
  await requireStep(registry.ledger, stored, to);
  const history = await readHistory(registry.ledger, stored.id);
  const step = endOfStep(history, to);
  const { state, vars } = (await registry.milestones.at(stored.id, step)).masked;
  const workflow = (await editedWorkflowFor(registry, stored)) ?? (await registry.workflow(stored.workflowDigest));
  const starting = registry.maskedStartingVars(workflow);
  const landing = await orUndefined(stateAfterRollback(registry, stored, history, to));
  return {
    step,
    state,
    vars: { ...starting, ...vars },
    movesOnTo: landing && !sameJson(landing, state) ? landing : null,
    writes: writesAfter(history, step).map(({ step, tool, undo }) => ({ step, tool, undo: undo?.use ?? null })),
    undoneBefore: undoneBefore(history, step),
    clientChanges: history.filter((event) => event.step > step && isClientChange(event)).length,
  };
}

/** It throws what a forced rollback would. */
async function stateAfterRollback(registry: RunRegistry, stored: StoredRun, history: HistoryEvent[], to: number) {
  const request = { id: "", actor: PAWL, to, writes: "force", history, lastStep: stored.step } as const;
  const { events, state } = await registry.dryRun(stored, { type: "rollback", ...request });
  return events.some(({ type }) => type === "rolled_back") ? state : undefined;
}

function isClientChange({ type, data }: PastEvent): boolean {
  return type === "call" && !!data.native && data.outcome === "success" && /\.(edit|shell)$/.test(data.use ?? "");
}

/** Each time that a rollback reached a write, oldest first. */
export async function writeFates({ ledger }: RunRegistry, { id }: StoredRun): Promise<WriteFate[]> {
  // Most runs have neither, and their calls need not be read.
  const [sign] = await ledger.eventsAfter(id, 0, { types: ["undo_saved", "rolled_back"], limit: 1 });
  if (!sign) return [];

  const history = await readHistory(ledger, id, { verbatim: false });
  const tools = new Map(history.map(({ step, data }) => [step, "tool" in data ? data.tool : undefined]));
  const fates: WriteFate[] = [];
  // Undos go before the `rolled_back` event, which never comes if one fails or the run is to stay ended.
  let undos: { job: string; fates: WriteFate[] } | undefined;
  for (const [index, event] of history.entries()) {
    const { type, data, step: at } = event;
    if ((type === "call" || type === "resolved") && data.undoes !== undefined) {
      if (undos?.job !== data.job) {
        fates.push(...(undos?.fates ?? []));
        undos = { job: data.job, fates: [] };
      }
      undos.fates.push({
        step: data.undoes,
        tool: tools.get(data.undoes) ?? "",
        fate: fateBy(event),
        at,
        rollback: null,
      });
    } else if (type === "rolled_back") {
      const isOwn = ({ step, fate }: WriteFate) => fate === "undone" && step > data.to;
      const left = writesAfter(history.slice(0, index), data.to).reverse();
      const undone = undos?.fates.map((fate) => (isOwn(fate) ? { ...fate, rollback: at } : fate)) ?? [];
      fates.push(
        ...undone,
        ...left.map(({ step, tool }): WriteFate => ({ step, tool, fate: "left", at, rollback: at })),
      );
      undos = undefined;
    }
  }
  return [...fates, ...(undos?.fates ?? [])];
}

function fateBy({ type, data }: PastEvent & { type: "call" | "resolved" }): WriteFate["fate"] {
  if (data.outcome === "success") return "undone";
  return type === "call" && leavesDoubt(data) ? "undo_in_doubt" : "undo_failed";
}
