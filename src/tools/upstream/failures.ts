import { type Json, nestsDeeperThan } from "../../common/json.js";
import { LIMITS } from "../../common/limits.js";
import type { NoResult } from "../answers.js";

/** An error that one side of a connection gives the other as its answer. */
export class RpcError extends Error {
  readonly code: number;
  /** The message as the server gave it. */
  readonly reason: string;
  readonly data: Json;

  constructor(code: number, message: string, data: Json = null) {
    const details = data === null || nestsDeeperThan(data, LIMITS.resultDepth) ? "" : `\n${JSON.stringify(data)}`;
    super(`MCP error ${code}: ${message}${details}`);
    this.code = code;
    this.reason = message;
    this.data = data;
  }
}

/** Why the same request may fare better if it is sent again. */
export type Remedy = (
  | { readonly is: "new_session" | "new_token" }
  | { readonly is: "pause"; readonly pauseMs: number }
) & {
  /** False unless the server's answer proves that it did not act on the request. */
  readonly isSafeForWrites: boolean;
};

/** A request got no JSON-RPC answer. Only a link makes one, so a server can't forge the claim that nothing was sent. */
export class RequestFailure extends Error {
  readonly answer: NoResult;
  /** The HTTP status, if there was one. */
  readonly status: number | undefined;
  readonly remedy: Remedy | undefined;

  constructor(answer: NoResult, { status, remedy }: { status?: number; remedy?: Remedy } = {}) {
    super(answer.message);
    this.answer = answer;
    this.status = status;
    this.remedy = remedy;
  }

  /** The same failure in other words. */
  saying(message: string): RequestFailure {
    return new RequestFailure({ ...this.answer, message }, this);
  }
}
