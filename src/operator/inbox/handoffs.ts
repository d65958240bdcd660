import type { Ledger, StoredRun } from "../../ledger/index.js";
import { runOf } from "../../runs/index.js";
import { attempt, handoffs, stateOf, textsOf } from "../../states/index.js";
import { EvaluationError, type Workflow } from "../../workflow/index.js";
import { findEvent, isoTime } from "../events.js";
import { maskedSnapshot } from "../masked-snapshot.js";
import { orUndefined, type RunRegistry } from "../run-registry.js";
import type { Handoff, LogEvent, OfRun } from "../types.js";
import { nameItem } from "./items.js";

/** The handoff states that a run waits in, each with why it is there. */
export async function explainHandoffs(
  registry: RunRegistry,
  stored: StoredRun,
): Promise<Omit<Handoff, keyof OfRun | "tools">[]> {
  const run = runOf(stored);
  const workflow = await orUndefined(registry.workflow(stored.workflowDigest));
  if (!workflow) return [];
  return Promise.all(
    handoffs(workflow, run).map(async ({ state, enteredAt }) => {
      const entry = await findEvent(registry.ledger, stored.id, {
        types: ["transition"],
        newestFirst: true,
        before: stored.step + 1,
        where: ({ entered }) => entered.includes(state),
      });
      return {
        item: nameItem({ kind: "handoff", run: stored.id, step: entry?.step ?? 1, state }),
        state,
        since: isoTime(enteredAt),
        goal: run.goal,
        instructions: instructionsOf(registry, workflow, stored, state),
        from: entry?.from ?? null,
        cause: entry?.cause ?? null,
        call: entry ? await callBefore(registry.ledger, stored.id, entry) : null,
      };
    }),
  );
}

/** Made from masked values. One that can't be worked out from those is shown as it is written. */
function instructionsOf(registry: RunRegistry, workflow: Workflow, stored: StoredRun, name: string): string[] {
  const run = runOf(stored);
  const state = stateOf(workflow, name);
  const snapshot = maskedSnapshot(workflow, run, run, registry.clock.now());
  const texts = state.instructions.flatMap((instruction) => {
    const filled = attempt(() => textsOf(snapshot, { ...state, instructions: [instruction] }));
    return filled instanceof EvaluationError ? String(instruction.text.source) : filled;
  });
  const redactor = registry.redactor(workflow);
  return texts.map((text) => redactor.maskText(text));
}

/** The call whose `goto` made a transition, or whose result or failure set it off at the same instant. */
async function callBefore(ledger: Ledger, run: string, entry: LogEvent<"transition">): Promise<Handoff["call"]> {
  if (["after", "resume", "rollback"].includes(entry.cause)) return null;
  const call = await findEvent(ledger, run, { types: ["call"], newestFirst: true, before: entry.step });
  if (!call || (call.job !== entry.job && call.time !== entry.time)) return null;
  const { step, tool, use = null, arguments: args, outcome, message = null } = call;
  return { step, tool, use, arguments: args, outcome, message };
}
