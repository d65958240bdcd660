import { type GoalRequest, type GoalWorkflow, hasEnded, type OperatorClient } from "../operator/client.js";
import { NO_DAEMON } from "./pages.js";
import { explain, type Notice, type Prompt, type Session } from "./session.js";

type Choice = Pick<GoalRequest, "workflow" | "model">;

export function startGoal(session: Session): void {
  const prompt: Prompt = { label: "Goal", text: "", placeholder: "what should be done", verb: "start", submit() {} };
  const choose = (choices: readonly Choice[], index: number) => {
    const choice = choices[index % choices.length];
    if (!choice) return;
    const { workflow, model } = choice;
    const hasOtherModels = choices.some((other) => other.workflow === workflow && other !== choice);
    prompt.label = `Goal for ${workflow}${hasOtherModels ? ` on ${model}` : ""}`;
    prompt.note = model ? undefined : "No hosted workflow has a model, so only its own steps can work a goal.";
    const verb = hasOtherModels ? "next model" : "next workflow";
    prompt.tab = choices.length > 1 ? { verb, press: () => choose(choices, index + 1) } : undefined;
    prompt.submit = (goal) => {
      if (goal) void session.attempt(() => start(session, { ...choice, goal }));
      else session.fail("Say what should be done.");
    };
  };
  const offer = (workflows: readonly GoalWorkflow[]) => {
    choose(choicesIn(workflows), 0);
    if (workflows.length || session.prompt !== prompt) return;
    session.prompt = undefined;
    session.open(NO_DAEMON);
  };

  session.open(undefined);
  // Asked before the workflows are known, so that a quick typist's first words are not taken for commands.
  session.prompt = prompt;
  withNewConnection(session, (client) => client.goalWorkflows())
    .then(offer)
    .catch((error) => session.fail(explain(error)))
    .then(session.changed);
}

/** Each model of each workflow. Only where there is none, the workflows themselves. */
function choicesIn(workflows: readonly GoalWorkflow[]): Choice[] {
  const withModels = workflows.flatMap(({ name, models }) => models.map((model) => ({ workflow: name, model })));
  return withModels.length ? withModels : workflows.map(({ name }) => ({ workflow: name }));
}

async function start(session: Session, request: GoalRequest): Promise<Notice> {
  const { id, status } = await withNewConnection(session, (client) => client.startGoal(request));
  session.store.searchRuns("");
  session.store.select(id);
  if (!hasEnded(status)) return { text: `Started ${id}.` };
  return { text: `Started ${id}. It is over already: ${status}.`, isFailure: status !== "succeeded" };
}

async function withNewConnection<Result>(session: Session, work: (client: OperatorClient) => Promise<Result>) {
  const { client, close } = await session.reconnect();
  return work(client).finally(close);
}
