import { nestsDeeperThan } from "../../common/json.js";
import { LIMITS } from "../../common/limits.js";
import { type Answer, type Call, EvaluationError, findUpstreamTool, type Read, readsOf } from "../../workflow/index.js";
import type { Moment } from "../draft.js";
import { textOf } from "../reply.js";
import type { Send, Verdict } from "../run.js";
import { attempt } from "../scope.js";
import { sendScope } from "./job.js";
import { meantValue, resultValue } from "./result-value.js";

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

/** A verdict whose value is the one that the tool `use` meant, going by what the workflow reads of it. */
export function asMeant({ gate }: Moment, use: string | undefined, reads: readonly Read[], verdict: Verdict): Verdict {
  const { value, result } = verdict;
  if (!reads.length || use === undefined || value === undefined || !result) return verdict;
  return { ...verdict, value: meantValue(value, result, reads, findUpstreamTool(gate.catalog, use)) };
}

/** What an answer says once the call's `failed_when` and `output` have been asked. */
export function weigh(moment: Moment, call: Call, send: Send, answered: Verdict): Verdict {
  const { failedWhen, output } = call;
  const verdict = asMeant(moment, call.use, readsOf(moment.gate.workflow, call).result, answered);
  if (verdict.outcome !== "success") return verdict;
  const { evaluator } = moment.gate;
  const { value = null, result } = verdict;

  const failed = failedWhen && attempt(() => evaluator.holds(failedWhen, sendScope(moment, call, send, value)));
  if (failed instanceof EvaluationError) {
    const message = "The result could not be checked.";
    return {
      outcome: "failure",
      code: "state_failed",
      message,
      cause: `failed_when: ${failed.message}`,
      value,
      result,
    };
  }
  if (failed) return { outcome: "failure", code: "tool_error", message: result && textOf(result), value, result };

  const problems = output ? evaluator.problems(output, value) : [];
  if (!problems.length) return verdict;
  const message = "The result does not have the form that the workflow expects.";
  return { outcome: "failure", code: "invalid_output", message, cause: problems.join("; "), value, result };
}

/** Whether the tool itself reported success, but the workflow can't use its result. */
export function isUnusable({ code }: Verdict): boolean {
  return code === "invalid_output" || code === "state_failed";
}

export function toolSucceeded(verdict: Verdict): boolean {
  return verdict.outcome === "success" || isUnusable(verdict);
}
