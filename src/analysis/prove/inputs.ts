import type { Json } from "../../common/json.js";
import { LIMITS } from "../../common/limits.js";
import { type Input, type Job, writeId } from "../../states/index.js";
import type { Answer } from "../../workflow/index.js";
import type { Ending } from "./explore/move.js";

export const ACTOR = "prove";

/** Arguments like these are refused whatever the tool is, and even while another call has the turn. */
const TOO_DEEP = Array.from({ length: LIMITS.argumentDepth + 1 }).reduce<Json>((inner) => [inner], null);

export function refusedCall(id: string): Input {
  return { type: "call", id, tool: "", arguments: TOO_DEEP, actor: ACTOR };
}

/** `text` is the result as JSON, or the cause of a failure. */
export function answerFor(ending: Ending, text: string): Answer {
  switch (ending) {
    case "success":
    case "error":
      return { kind: "result", result: { content: [{ type: "text", text }], isError: ending === "error" } };
    case "unsent":
      return { kind: "unsent", code: "unavailable", message: text };
    case "cancelled":
      return { kind: "unsent", code: "cancelled", message: text };
    case "lost":
      return { kind: "lost", code: "timeout", message: text };
    case "lost and cancelled":
      return { kind: "lost", code: "cancelled", message: text };
    case "too large":
      return { kind: "lost", code: "too_large", message: text };
  }
}

export function minionFailure(minion: string, isLasting: boolean): Input {
  return { type: "minion_failed", minion, message: "Its model does not answer.", isLasting };
}

export function resolution(job: Job, index: number, done: boolean, result: Json): Input {
  return { type: "resolve", done, result, write: writeId(job, index), actor: ACTOR };
}
