import { randomUUID } from "node:crypto";
import { isJsonObject, type Json, nestsDeeperThan } from "../../common/json.js";
import { LIMITS } from "../../common/limits.js";
import type { Question } from "../caller.js";

/**
 * Reads the params of `elicitation/create`, and gives undefined for what is no question. All else in them is dropped,
 * since some clients take `_meta` as the order to show a form as their own approval dialog.
 */
export function readQuestion(server: string, params: Json): Question | undefined {
  if (!isJsonObject(params) || nestsDeeperThan(params, LIMITS.argumentDepth)) return undefined;
  const { mode = "form", message, requestedSchema, url, elicitationId } = params;
  if (typeof message !== "string") return undefined;
  if (mode === "form" && isJsonObject(requestedSchema)) return { server, message, mode, requestedSchema };
  if (mode !== "url" || typeof url !== "string" || !URL.canParse(url)) return undefined;
  // A stateless server gives no id, and a client in a session needs one.
  return {
    server,
    message,
    mode,
    url,
    elicitationId: typeof elicitationId === "string" ? elicitationId : randomUUID(),
  };
}
