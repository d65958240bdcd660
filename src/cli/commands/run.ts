import type { Command } from "commander";
import { PawlError } from "../../common/errors.js";
import { printable } from "../../common/printable.js";
import { type Goal, workGoal } from "../../minions/index.js";
import type { OperatorClient, RunDetail } from "../../operator/client.js";
import type { RunView } from "../../runs/index.js";
import { LOCAL_OWNER } from "../../server/index.js";
import { nextDeadline } from "../../states/index.js";
import { localTime } from "../../terminal/style.js";
import { loadWorkflow, type Workflow } from "../../workflow/index.js";
import { addCommand, type CommonOptions } from "../command.js";
import { EXIT } from "../exit.js";
import { hosting } from "../hosting.js";
import { connectOperator, localOperator } from "../operating/connection.js";
import { EventTrail } from "../operating/event-trail.js";
import { printRun } from "../operating/print-run.js";
import { notEmpty } from "../option-values.js";
import { printJson } from "../output.js";
import { type StartOptions, startingVars, withStartOptions } from "../run-options.js";

interface RunOptions extends CommonOptions, StartOptions {
  readonly model?: string;
  readonly detach?: boolean;
}

export function register(program: Command): void {
  const about = {
    summary: "work a goal with the workflow's own models, and no client",
    details: "It prints the run's events, and ends when the run is over, needs a person (exit code 3) or is stuck.",
    example: `pawl run workflow.yaml --goal "Sort my inbox" --run inbox`,
  };
  withStartOptions(addCommand(program, "run <workflow>", about))
    .option("--run <name>", "a name for the run, or the run to go on with", notEmpty)
    .option("--model <name>", "which of the workflow's models works the states that name none (default: the only one)")
    .option("--detach", "hand the goal to the daemon that serves a workflow of this name, and return at once")
    .action(run);
}

async function run(path: string, options: RunOptions): Promise<void> {
  const workflow = await loadWorkflow(path);
  const { goal, model, run: runName } = options;
  const vars = startingVars(workflow, options.var);
  const request: Goal = { goal, model, runName, vars, owner: LOCAL_OWNER, actor: localOperator() };
  const { client, close } = await connectOperator({ ledger: options.ledger, create: true });
  try {
    if (options.detach) show(await detach(client, workflow, request), options);
    else await workHere(client, workflow, request, options);
  } finally {
    await close();
  }
}

function detach(client: OperatorClient, workflow: Workflow, { goal, model, runName, vars }: Goal): Promise<RunDetail> {
  if (goal === undefined) throw new PawlError("invalid_input", "--detach needs a goal.", { hint: "Give --goal TEXT." });
  return client.startGoal({ workflow: workflow.name, goal, model, run: runName, vars });
}

async function workHere(client: OperatorClient, workflow: Workflow, request: Goal, options: RunOptions): Promise<void> {
  const trail = new EventTrail(client);
  let latest: RunView | undefined;
  const onProgress = (view: RunView) => {
    latest = view;
    trail.catchUp(view.run.id, view.step);
  };
  const rested = await hosting(workflow, options.ledger, async (app) => {
    await app.listServers(() => true);
    return workGoal(app, { ...request, onProgress });
  });
  await trail.done();
  if (!latest) {
    process.exitCode = EXIT.failed;
    return;
  }

  const detail = await client.run(latest.run.id);
  show(detail, options);
  const { code, why } = rested ? endingOf(workflow, rested, detail) : { code: EXIT.failed, why: "Stopped." };
  const goOn = `Go on with: pawl run ${workflow.path} --run ${detail.name ?? detail.id}`;
  if (why) console.error(printable(`${why} ${goOn}`));
  process.exitCode = code;
}

function endingOf(
  workflow: Workflow,
  { run, state, briefing }: RunView,
  detail: RunDetail,
): { code: number; why?: string } {
  if (run.ended) return { code: run.ended === "succeeded" ? EXIT.done : EXIT.failed };
  if (detail.status !== "active" || detail.operatorTools.length)
    return { code: EXIT.waiting, why: "A person is needed." };
  const deadline = nextDeadline(workflow, run);
  const timer = deadline === undefined ? "" : ` Its next timer fires at ${localTime(deadline)}.`;
  const stuck = `The run is stuck: in ${state.join(", ")} there is nothing to call that could move it on.${timer}`;
  return { code: EXIT.failed, why: [stuck, ...briefing.notes].join(" ") };
}

function show(detail: RunDetail, { json }: CommonOptions): void {
  (json ? printJson : printRun)(detail);
}
