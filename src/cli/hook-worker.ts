import { once } from "node:events";
import { PawlError } from "../common/errors.js";
import { explain, type HookRequest } from "../hooks/event.js";
import { HookJudge } from "../hooks/judge.js";
import type { Outcome } from "../hooks/socket.js";
import { inspectWorkflow, isClientTool, unsetVariables, type Workflow, WorkflowError } from "../workflow/index.js";
import { hosting } from "./hosting.js";

/** Judges the request of a hook that found no server. It answers before it closes the ledger and the upstreams. */
export async function judgeForParent(path: string, ledger: string | undefined): Promise<void> {
  const [request] = (await once(process, "message")) as [HookRequest];
  const tell = (outcome: Outcome) => new Promise((resolve) => process.send?.(outcome, resolve));
  try {
    const loaded = await load(path);
    const workflow = needsUpstreams(loaded, request) ? loaded : { ...loaded, servers: {} };
    await hosting(workflow, ledger, async ({ runs }) => tell(await new HookJudge(runs, { ledger }).judge(request)));
  } catch (error) {
    await tell({ fault: explain(error) });
  }
}

/** A hook has the client's environment, and not what the client gives to its servers. */
async function load(path: string): Promise<Workflow> {
  const { workflow, diagnostics, render } = await inspectWorkflow(path, { allowUnsetEnv: true });
  if (!workflow)
    throw new WorkflowError(render(diagnostics.filter(({ severity }) => severity === "error")), diagnostics);
  const [unset] = unsetVariables(workflow);
  if (unset === undefined) return workflow;
  const hint = "Set it where the client is started.";
  throw new PawlError("invalid_workflow", `vars.${unset} needs an environment variable that is not set.`, { hint });
}

/** Starting every upstream for each file that the agent reads would take seconds, and few workflows need it. */
function needsUpstreams(workflow: Workflow, { type }: HookRequest): boolean {
  const { calls, states, notify } = workflow;
  const sends = [...calls.values()].some(({ kind, use, lookUps }) =>
    kind === "step" ? use !== undefined || lookUps.length > 0 : isClientTool(workflow, use) && lookUps.length > 0,
  );
  return type === "prompt" || sends || notify !== undefined || [...states.values()].some(({ minion }) => minion);
}
