import { createHash } from "node:crypto";
import { isJsonObject, nestsDeeperThan } from "../common/json.js";
import { INVALID_PARAMS } from "../common/json-rpc.js";
import { LIMITS } from "../common/limits.js";
import { decideAsUser, type RunHost, type UserDecision } from "../runs/index.js";
import { requestKey } from "../states/index.js";
import type { ToolResult } from "../workflow/index.js";
import { decisionOf, formFor } from "./approval-form.js";
import { type ToolCall, toolOf } from "./connection.js";
import { type FormsByResult, RequestError } from "./protocol.js";
import type { Served } from "./served.js";
import { START, STATUS } from "./views.js";

const QUESTION = "approval";

/** What a `requestState` holds. */
type Asked = {
  readonly run: string;
  readonly approval: string;
  /** A hash of the caller and the call, so that the state is good for no other. */
  readonly request: string;
};

/** One round of a call: the first, or a repeat that brings an answer. */
export interface Round {
  readonly served: Served;
  readonly owner: string;
  /** The name that the client gives itself. */
  readonly client: string;
  readonly forms: FormsByResult;
  readonly call: ToolCall;
  send(call: ToolCall): Promise<ToolResult>;
}

/**
 * Makes a stateless client's call, and puts `by: user` approvals to it as `input_required` results. A state decides at
 * most once, on any replica, because the gate takes one decision for an approval.
 */
export async function callWithApprovals(round: Round): Promise<object> {
  const { call, forms, send } = round;
  const asked = await readState(round);
  const answer = asked && forms.answerTo(QUESTION);
  const decision = answer && decisionOf(answer, round.client);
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

async function readState(round: Round): Promise<Asked | undefined> {
  const state = await round.forms.readState();
  if (state === undefined) return undefined;
  if (state !== "invalid" && state.request === hashOf(round)) return state as Asked;
  throw invalidState("The requestState is invalid, has expired or belongs to another call.");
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

  const form = formFor(round.served.redactor.mask(approval), round.client);
  return round.forms.ask(QUESTION, form, { run, approval: id, request: hashOf(round) } satisfies Asked);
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

function hashOf({ owner, call: { tool, arguments: args = {} } }: Round): string {
  // Deeper arguments are refused by the gate, and one level is that of `pawl_call` itself.
  const key = nestsDeeperThan(args, LIMITS.argumentDepth + 1) ? "" : requestKey(tool, { owner, arguments: args });
  return createHash("sha256").update(key).digest("base64url");
}

function invalidState(message: string): RequestError {
  return new RequestError(INVALID_PARAMS, message, { reason: "invalid_request_state" });
}
