import { isJsonObject, type JsonObject } from "../common/json.js";
import { decideAsUser, type RunHost, type UserDecision } from "../runs/index.js";
import type { ToolResult } from "../workflow/index.js";
import { decisionOf, formFor } from "./approval-form.js";
import { toolOf } from "./connection.js";
import { askInResult, invalidState, type Round } from "./stateless-rounds.js";
import { START, STATUS } from "./views.js";

const QUESTION = "approval";

/** What the `requestState` of an approval holds. */
type Asked = { readonly run: string; readonly approval: string };

/**
 * Makes a stateless client's call, and puts `by: user` approvals to it as `input_required` results. A state decides at
 * most once, on any replica, because the gate takes one decision for an approval.
 */
export async function callWithApprovals(round: Round, state: JsonObject | undefined): Promise<object> {
  const { call, forms, send } = round;
  if (!forms.modes.includes("form")) return send(call);
  const asked = state?.approval === undefined ? undefined : (state as Asked);
  const answer = asked && forms.answerTo(QUESTION);
  const decision = answer && decisionOf(answer, round.request.client ?? "unknown");
  if (asked && decision) await decide(round, asked, decision);

  // The first round of a start has already started the run.
  const next = asked && call.tool === START ? { ...call, tool: STATUS, arguments: { run: asked.run } } : call;
  const result = await send({ ...next, patient: !mayAskUser(round) });
  // An answer that decided nothing leaves the approval to an operator. The same question would get the same answer.
  if (answer && !decision) return result;
  return (await ask(round, result)) ?? result;
}

/** Such a call must not wait for its approval, since nobody is asked until it has been answered. */
function mayAskUser({ served, call }: Round): boolean {
  const tool = toolOf(call);
  return [...served.runs.workflow.calls.values()].some(
    ({ name, approval }) => name === tool && approval?.by === "user",
  );
}

async function decide(round: Round, { run, approval }: Asked, decision: UserDecision): Promise<void> {
  const whyLate = await withRun(round, run, (host) => decideAsUser((input) => host.operate(input), approval, decision));
  if (whyLate) throw invalidState(`The requestState is spent. ${whyLate}`);
}

/** The client will make its call again, so only a call that has done nothing yet may end in a question. */
async function ask(round: Round, { _meta }: ToolResult): Promise<object | undefined> {
  const { run, approval: id, code } = isJsonObject(_meta?.pawl) ? _meta.pawl : {};
  if (typeof run !== "string" || typeof id !== "string") return undefined;
  if (![START, STATUS].includes(round.call.tool) && code !== "approval_pending") return undefined;
  const approval = await withRun(round, run, async ({ view }) => view.run.approvals.find((one) => one.id === id));
  if (approval?.by !== "user" || approval.status !== "pending") return undefined;

  const form = formFor(round.served.redactor.mask(approval), round.request.client ?? "unknown");
  return askInResult(round, { [QUESTION]: form }, { run, approval: id } satisfies Asked);
}

async function withRun<Result>(
  { served }: Round,
  id: string,
  use: (host: RunHost) => Promise<Result>,
): Promise<Result | undefined> {
  const handle = await served.runs.open(id);
  try {
    return handle && (await use(handle.host));
  } finally {
    handle?.release();
  }
}
