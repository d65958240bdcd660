import { type Json, nestsDeeperThan, parseJson } from "../../common/json.js";
import { LIMITS } from "../../common/limits.js";
import { type Answer, type Call, EvaluationError, type ToolResult } from "../../workflow/index.js";
import type { Moment } from "../draft.js";
import { textOf } from "../reply.js";
import type { Send, Verdict } from "../run.js";
import { attempt } from "../scope.js";
import { sendScope } from "./job.js";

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

/** What an answer says once the call's `failed_when` and `output` have been asked. */
export function weigh(moment: Moment, call: Call, send: Send, verdict: Verdict): Verdict {
  const { failedWhen, output } = call;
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

/** Most prose fails this at its first letter, which saves a thrown error on every plain read. */
const COULD_BE_JSON = /^\s*(?:[[{"\-\d]|true|false|null)/;

function resultValue(result: ToolResult): Json {
  if (result.structuredContent) return result.structuredContent;
  const text = textOf(result);
  const parsed = COULD_BE_JSON.test(text) ? parseJson(text) : undefined;
  return parsed === undefined || nestsDeeperThan(parsed, LIMITS.resultDepth) ? text : parsed;
}
