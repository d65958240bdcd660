// Nothing behind this file imports from Node, so the cockpit shares it with the command line and the terminal view.
import type { Json } from "../common/json.js";
import { type FollowOptions, follow } from "./follow.js";
import { type ClientOptions, type Sending, segment, send } from "./transport.js";
import type * as Api from "./types.js";

export type { FollowOptions } from "./follow.js";
export { type ClientOptions, OperatorError } from "./transport.js";
export * from "./types.js";

export type OperatorClient = ReturnType<typeof createOperatorClient>;

/**
 * The operator API, typed. A `run` is an id, a unique start of one, or a name. A refusal is an `OperatorError`.
 *
 * @example
 * const client = createOperatorClient({ fetch: (url, init) => fetch(url, init) });
 * for (const { id } of await client.approvals()) await client.deny(id, "Not today.");
 */
export function createOperatorClient(options: ClientOptions) {
  const ask = async <Result>(path: string, sending?: Sending) =>
    (await (await send(options, path, sending)).json()) as Result;
  const post = <Result = Api.ActionResult>(path: string, body: object = {}, signal?: AbortSignal) =>
    ask<Result>(path, { method: "POST", body, signal });
  const of = (run: string) => `runs/${segment(run)}`;

  return {
    /** Newest first. */
    runs: (query: Api.RunQuery = {}) => ask<Api.RunSummary[]>("runs", { query }),
    run: (run: string) => ask<Api.RunDetail>(of(run)),
    events: (run: string, query: Api.EventQuery = {}) => ask<Api.EventPage>(`${of(run)}/events`, { query }),
    /** The refusals of calls that reached no run, oldest first. */
    eventsWithoutRun: (query: Omit<Api.EventQuery, "before"> = {}) => ask<Api.LogEvent[]>("events", { query }),
    /** The chart of the file as it was at a step, as it is now, or else as the run last recorded it. */
    diagram: (run: string, step?: number | "now") => ask<Api.Diagram>(`${of(run)}/diagram`, { query: { step } }),
    runAt: (run: string, step: number | "last") => ask<Api.RunAtStep>(`${of(run)}/steps/${step}`),
    /** Like `runAt`, with the `set` and `goto` of a write applied, as a rollback to the step would have them. */
    checkpoint: (run: string, step: number) => ask<Api.RunAtStep>(`${of(run)}/checkpoints/${step}`),
    now: (run: string) => ask<Api.RunNow>(`${of(run)}/now`),
    rollbackPlan: (run: string, to: number) => ask<Api.RollbackPlan>(`${of(run)}/rollbacks/${to}`),
    fates: (run: string) => ask<Api.WriteFate[]>(`${of(run)}/fates`),
    /** The states that `resume` can move it to, which are those of its file as it is now. */
    states: (run: string) => ask<string[]>(`${of(run)}/states`),
    inbox: () => ask<Api.Inbox>("inbox"),
    /** What became of an `item` of the inbox. Null while nothing has closed it. */
    closure: (item: string) => ask<Api.Closure | null>("closure", { query: { item } }),
    approvals: () => ask<Api.PendingApproval[]>("approvals"),
    quotas: (query: Api.QuotaQuery = {}) => ask<Api.QuotaSummary[]>("quotas", { query }),
    /** One page of calls, newest first. */
    search: (query: Api.CallQuery = {}) => ask<Api.CallPage>("search", { query }),
    /** The workflows that are hosted or have runs. */
    overviews: () => ask<Api.WorkflowSummary[]>("overviews"),
    overview: (workflow: string, query: { limit?: number } = {}) =>
      ask<Api.WorkflowOverview>(`overviews/${segment(workflow)}`, { query }),
    refusals: (workflow: string, query: { since?: string } = {}) =>
      ask<Api.RuleRefusals[]>(`overviews/${segment(workflow)}/refusals`, { query }),
    quotasOf: (workflow: string, query: { limit?: number } = {}) =>
      ask<Api.QuotaOverview[]>(`overviews/${segment(workflow)}/quotas`, { query }),
    /** The step of the nearest refused call after a step, or else before one. */
    refusal: (run: string, query: Omit<Api.EventQuery, "limit">) =>
      ask<{ step: number | null }>(`${of(run)}/refusal`, { query }),
    /** The workflows that have runs or are hosted. */
    workflowNames: () => ask<string[]>("workflow-names"),
    follow: (following?: FollowOptions) => follow(options, following),

    /** A pending approval with nothing hidden. The ledger records who asked. */
    reveal: (id: string) => post<Api.PendingApproval>(`approvals/${segment(id)}/reveal`),
    approve: (id: string) => post<Api.DecisionResult>(`approvals/${segment(id)}/approve`),
    deny: (id: string, reason?: string) => post<Api.DecisionResult>(`approvals/${segment(id)}/deny`, { reason }),
    /** `act` and `rollback` wait for the run's calls `underWay`. `signal` calls them off, unless they have begun. */
    act: (run: string, tool: string, args: Json = {}, signal?: AbortSignal, item?: string) =>
      post(`${of(run)}/act`, { tool, arguments: args, item }, signal),
    freeze: (run: string, reason?: string) => post(`${of(run)}/freeze`, { reason }),
    /** With the `item` of a freeze or a handoff, this and `act` are refused once that has closed. */
    resume: (run: string, to?: string, item?: string) => post(`${of(run)}/resume`, { to, item }),
    cancel: (run: string, reason?: string) => post(`${of(run)}/cancel`, { reason }),
    unmark: (run: string, reason?: string) => post(`${of(run)}/unmark`, { reason }),
    rollback: (run: string, request: Api.RollbackRequest, signal?: AbortSignal) =>
      post(`${of(run)}/rollback`, request, signal),
    resolve: (run: string, request: Api.ResolveRequest) => post(`${of(run)}/resolve`, request),

    /** The workflows that a goal can be started in: none without a daemon. */
    goalWorkflows: () => ask<Api.GoalWorkflow[]>("workflows"),
    startGoal: (request: Api.GoalRequest) => post<Api.GoalResult>("goals", request),

    verify: (run?: string) => ask<Api.Verification>("verify", { query: { run } }),
    /** The body is JSON Lines. */
    export: (run: string) => send(options, `${of(run)}/export`),
    prune: (olderThan: string) => post<{ pruned: number }>("prune", { olderThan }),
    /** The path of a link that signs one browser in as the bearer of this client's token. Only a daemon has it. */
    signIn: () => post<{ path: string }>("sign-in"),
    tokens: () => ask<Api.TokenSummary[]>("tokens"),
    createToken: (request: Api.TokenRequest) => post<{ id: string; token: string }>("tokens", request),
    revokeToken: (id: string) => ask<{ id: string }>(`tokens/${segment(id)}`, { method: "DELETE" }),
  };
}
