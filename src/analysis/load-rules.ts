import { type Inspection, inspectWorkflow, type Workflow, WorkflowError } from "../workflow/index.js";

/** Loads a workflow for a command that starts nothing, and so has no need of the servers' environment. */
export async function loadRules(path: string): Promise<Workflow> {
  return (await inspectRules(path)).workflow;
}

/** As `loadRules`, with the means to find a rule's place in the file. */
export async function inspectRules(path: string): Promise<{ workflow: Workflow; locate: Inspection["locate"] }> {
  const { workflow, diagnostics, locate, render } = await inspectWorkflow(path, { allowUnsetEnv: true });
  if (!workflow) throw new WorkflowError(render(diagnostics), diagnostics);
  return { workflow, locate };
}
