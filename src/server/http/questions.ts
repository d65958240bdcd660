import { createHash } from "node:crypto";
import {
  createRequestStateCodec,
  type InputRequiredResult,
  inputRequired,
  inputResponse,
  ProtocolError,
  ProtocolErrorCode,
  type RequestStateCodec,
  type ServerContext,
} from "@modelcontextprotocol/server";
import { isJsonObject, nestsDeeperThan } from "../../common/json.js";
import { LIMITS } from "../../common/limits.js";
import { decideAsUser, type RunHost, type UserDecision } from "../../runs/index.js";
import { requestKey } from "../../states/index.js";
import type { ToolResult } from "../../workflow/index.js";
import { type ToolCall, toolOf } from "../connection.js";
import { decisionOf, formFor } from "../elicitation.js";
import { START, STATUS } from "../views.js";
import type { Served } from "./options.js";

/** An approval has its own expiry, which is mostly the earlier one. */
const STATE_LIFE_SECONDS = 24 * 3600;
const QUESTION = "approval";

/** What a `requestState` holds. */
interface Asked {
  readonly run: string;
  readonly approval: string;
  /** A hash of the token's id and the call, so that the state is good for no other. */
  readonly request: string;
}

export interface Turn {
  readonly owner: string;
  /** The name that the client gives itself. */
  readonly client: string;
  readonly call: ToolCall;
  readonly context: ServerContext;
  send(call: ToolCall): Promise<ToolResult>;
}

/**
 * Puts `by: user` approvals to a stateless client as `input_required` results. A state decides at most once, on any
 * replica, because the gate takes one decision for an approval.
 */
export class Questions {
  readonly #served: () => Served;
  readonly #codec: RequestStateCodec<Asked>;

  constructor(served: () => Served, key: string) {
    this.#served = served;
    this.#codec = createRequestStateCodec({ key, ttlSeconds: STATE_LIFE_SECONDS });
  }

  async converse(turn: Turn): Promise<ToolResult | InputRequiredResult> {
    const { call, context, send } = turn;
    const asked = await this.#readState(turn);
    const answer = inputResponse(context.mcpReq.inputResponses, QUESTION);
    const isAnswered = asked !== undefined && answer.kind === "elicit";
    const decision = isAnswered ? decisionOf(answer, turn.client) : undefined;
    if (asked && decision) await this.#decide(asked, decision);

    // The first round of a start has already started the run.
    const next = asked && call.tool === START ? { ...call, tool: STATUS, arguments: { run: asked.run } } : call;
    const result = await send({ ...next, patient: !this.#mayAskUser(call) });
    // An answer that decided nothing leaves the approval to an operator. The same question would get the same answer.
    if (isAnswered && !decision) return result;
    return (await this.#ask(turn, result)) ?? result;
  }

  /** Such a call must not wait for its approval, since nobody is asked until it has been answered. */
  #mayAskUser(call: ToolCall): boolean {
    const tool = toolOf(call);
    const { calls } = this.#served().runs.workflow;
    return [...calls.values()].some(({ name, approval }) => name === tool && approval?.by === "user");
  }

  async #readState(turn: Turn): Promise<Asked | undefined> {
    const state = turn.context.mcpReq.requestState<string>();
    if (state === undefined) return undefined;
    const asked = await this.#codec.verify(state, turn.context).catch(() => undefined);
    if (asked?.request === hashOf(turn)) return asked;
    throw invalidState("The requestState is invalid, has expired or belongs to another call.");
  }

  async #decide({ run, approval }: Asked, decision: UserDecision): Promise<void> {
    const whyLate = await this.#withRun(run, (host) =>
      decideAsUser((input) => host.operate(input), approval, decision),
    );
    if (whyLate) throw invalidState(`The requestState is spent. ${whyLate}`);
  }

  /** The client will make its call again, so only a call that has done nothing yet may end in a question. */
  async #ask(turn: Turn, { _meta }: ToolResult): Promise<InputRequiredResult | undefined> {
    const { run, approval: id, code } = isJsonObject(_meta?.pawl) ? _meta.pawl : {};
    if (typeof run !== "string" || typeof id !== "string") return undefined;
    if (![START, STATUS].includes(turn.call.tool) && code !== "approval_pending") return undefined;
    const approval = await this.#withRun(run, async ({ view }) => view.run.approvals.find((one) => one.id === id));
    if (approval?.by !== "user" || approval.status !== "pending") return undefined;

    const question = inputRequired.elicit(formFor(this.#served().redactor.mask(approval), turn.client));
    const requestState = await this.#codec.mint({ run, approval: id, request: hashOf(turn) });
    return inputRequired({ inputRequests: { [QUESTION]: question }, requestState });
  }

  async #withRun<Result>(id: string, use: (host: RunHost) => Promise<Result>): Promise<Result | undefined> {
    const handle = await this.#served().runs.open(id);
    try {
      return handle && (await use(handle.host));
    } finally {
      handle?.release();
    }
  }
}

function hashOf({ owner, call: { tool, arguments: args = {} } }: Turn): string {
  // Deeper arguments are refused by the gate, and one level is that of `pawl_call` itself.
  const key = nestsDeeperThan(args, LIMITS.argumentDepth + 1) ? "" : requestKey(tool, { owner, arguments: args });
  return createHash("sha256").update(key).digest("base64url");
}

function invalidState(message: string): ProtocolError {
  return new ProtocolError(ProtocolErrorCode.InvalidParams, message, { reason: "invalid_request_state" });
}
