import { nestsDeeperThan } from "../../common/json.js";
import { LIMITS } from "../../common/limits.js";
import {
  type Answer,
  type Call,
  findUpstreamTool,
  meantValue,
  type Read,
  readsOf,
  resultValue,
  type Workflow,
} from "../../workflow/index.js";
import type { Snapshot } from "../model/gate.js";
import type { Send, Verdict } from "../model/job.js";
import { type Code, textOf } from "../model/reply.js";
import { attempt, sendScope } from "../model/scope.js";

/** What an answer says by itself. */
export function verdictOf(answer: Answer): Verdict {
  if (answer.kind !== "result") return { outcome: "failure", code: answer.code, message: answer.message };
  // Nothing could copy or record a value nested without bound, and MCP has its text beside it.
  const isTooDeep = nestsDeeperThan(answer.result.structuredContent ?? null, LIMITS.resultDepth);
  const result = isTooDeep ? { ...answer.result, structuredContent: undefined } : answer.result;
  const value = resultValue(result);
  if (result.isError) return { outcome: "failure", code: "tool_error", message: textOf(result), value, result };
  return { outcome: "success", value, result };
}

/** Takes a result out of the wrapper that some SDKs put around it, if `reads` shows that the workflow expects none. */
export function withMeantValue(
  { gate }: Snapshot,
  use: string | undefined,
  reads: readonly Read[],
  verdict: Verdict,
): Verdict {
  const { value, result } = verdict;
  if (!reads.length || use === undefined || value === undefined || !result) return verdict;
  return { ...verdict, value: meantValue(value, result, reads, findUpstreamTool(gate.catalog, use)) };
}

/**
 * The parts of a call's result that the workflow would use if an operator said that the call was done, as `result` or
 * `result.a.b`. Their word stands in for `failed_when`, so what that reads is not among them.
 */
export function resultReads(workflow: Workflow, call: Call): string[] {
  const reads = readsOf(workflow, call).result.filter(({ at }) => at.at(-1) !== "failed_when");
  const parts = reads.map(
    ({ path }) => `result${path.map((step) => (typeof step === "string" ? `.${step}` : "[]")).join("")}`,
  );
  return parts.length || !call.output ? [...new Set(parts)] : ["result"];
}

/** What an answer says once the call's `failed_when` and `output` have been asked. */
export function checkResult(snapshot: Snapshot, call: Call, send: Send, answered: Verdict): Verdict {
  const { failedWhen, output } = call;
  const { workflow, evaluator } = snapshot.gate;
  const verdict = withMeantValue(snapshot, call.use, readsOf(workflow, call).result, answered);
  if (verdict.outcome !== "success") return verdict;
  const { value = null, result } = verdict;
  const failure = (code: Code, message?: string, cause?: string): Verdict => {
    return { outcome: "failure", code, message, cause, value, result };
  };

  const failed = failedWhen && attempt(() => evaluator.holds(failedWhen, sendScope(snapshot, call, send, value)));
  if (failed === true) return failure("tool_error", result && textOf(result));
  if (failed) return failure("state_failed", "The result could not be checked.", `failed_when: ${failed.message}`);
  const problems = output ? evaluator.problems(output, value) : [];
  if (!problems.length) return verdict;
  return failure("invalid_output", "The result does not have the form that the workflow expects.", problems.join("; "));
}
