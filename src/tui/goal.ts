import type { GoalWorkflow, OperatorClient } from "../operator/client.js";
import { NO_DAEMON } from "./pages.js";
import type { Prompt, Session } from "./session.js";

export function startGoal(session: Session): void {
  let workflows: readonly GoalWorkflow[] = [];
  const choose = (index: number) => {
    const workflow = workflows[index % workflows.length]?.name;
    if (workflow === undefined) return;
    prompt.label = `Goal for ${workflow}`;
    prompt.tab = workflows.length > 1 ? { verb: "next workflow", press: () => choose(index + 1) } : undefined;
    prompt.submit = (goal) => goal && session.attempt(() => start(session, workflow, goal));
  };
  const prompt: Prompt = { label: "Goal", text: "", placeholder: "what should be done", verb: "start", submit() {} };

  session.open(undefined);
  void session.attempt(async () => {
    workflows = await withNewConnection(session, (client) => client.goalWorkflows());
    choose(0);
    if (!workflows.length && session.prompt === prompt) {
      session.prompt = undefined;
      session.open(NO_DAEMON);
    }
    return undefined;
  });
  // Asked before the workflows are known, so that a quick typist's first words are not taken for commands.
  session.prompt = prompt;
}

async function start(session: Session, workflow: string, goal: string): Promise<string> {
  const { id } = await withNewConnection(session, (client) => client.startGoal({ workflow, goal }));
  session.store.select(id);
  return `Started ${id}.`;
}

async function withNewConnection<Result>(session: Session, work: (client: OperatorClient) => Promise<Result>) {
  const { client, close } = await session.reconnect();
  return work(client).finally(close);
}
