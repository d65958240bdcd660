import type { StoredRun } from "../ledger/index.js";
import { runOf } from "../runs/index.js";
import { fits } from "../states/index.js";
import { inspectWorkflow, ROOT, type Workflow } from "../workflow/index.js";
import { orUndefined, type RunRegistry } from "./run-registry.js";

/**
 * The run's workflow as its file has it now, if a move to `target` needs that version: when the recorded one lacks the
 * state, or the run no longer fits the file. A file that is gone or has errors is passed over.
 */
export async function editedWorkflowFor(
  registry: RunRegistry,
  stored: StoredRun,
  target?: string,
): Promise<Workflow | undefined> {
  // Only a run that is loaded is checked against its signed head, so a path planted in the database is not read.
  const verified = await registry.ledger.loadRun(stored.id);
  if (verified?.workflowPath === undefined) return undefined;
  const edited = (await orUndefined(inspectWorkflow(verified.workflowPath, { allowUnsetEnv: true })))?.workflow;
  if (edited?.name !== stored.workflow || edited.digest === stored.workflowDigest) return undefined;
  if (target === undefined) return edited;
  const [isNew, isInFile] = [
    !(await registry.workflow(stored.workflowDigest)).states.has(target),
    edited.states.has(target),
  ];
  const isNeeded = fits(edited, runOf(verified)) ? isNew && isInFile : isNew || isInFile;
  return isNeeded ? edited : undefined;
}

/** The states that `resume` can usefully move a run to. */
export async function resumeTargets(registry: RunRegistry, stored: StoredRun): Promise<string[]> {
  const { states } = (await editedWorkflowFor(registry, stored)) ?? (await registry.workflow(stored.workflowDigest));
  return [...states.keys()].filter((name) => name !== ROOT);
}
