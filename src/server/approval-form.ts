import { isJsonObject, type JsonObject } from "../common/json.js";
import { printable } from "../common/printable.js";
import { type CallOptions, hasHiddenParts, type UserDecision } from "../runs/index.js";
import type { Approval } from "../states/index.js";
import type { FormsByRequest } from "./protocol.js";

/**
 * Depending on its mode, Codex accepts a form without fields or declines any form, and asks nobody. Nothing in the
 * answer says so. It never fills in a field by itself, so only a field's value shows that a person has answered.
 */
const ANSWERS_BY_ITSELF = new Set(["codex-mcp-client"]);

const APPROVE_FIELD = {
  type: "boolean",
  title: "Approve",
  description: "True lets the call through, and false denies it.",
} as const;

export function askUserThrough(forms: FormsByRequest, client: string): CallOptions["askUser"] {
  return async (approval, withdrawn) => {
    const answer = await forms.ask(formFor(approval, client), withdrawn);
    return answer && decisionOf(answer, client);
  };
}

/** The form that puts a masked approval to the user of this client. Without fields, Accept and Decline are the answer. */
export function formFor(approval: Approval, client: string): JsonObject {
  const fields = ANSWERS_BY_ITSELF.has(client) && { properties: { approve: APPROVE_FIELD }, required: ["approve"] };
  return { message: questionFor(approval), requestedSchema: { type: "object", properties: {}, ...fields } };
}

/** What the user decided, if the client's answer to `formFor` is a person's decision. */
export function decisionOf(
  { action, content }: { action?: unknown; content?: unknown },
  client: string,
): UserDecision | undefined {
  const actor = `user:${client.slice(0, 100)}`;
  if (!ANSWERS_BY_ITSELF.has(client))
    return action === "accept" || action === "decline" ? { approve: action === "accept", actor } : undefined;
  const approve = action === "accept" && isJsonObject(content) ? content.approve : undefined;
  return typeof approve === "boolean" ? { approve, actor } : undefined;
}

function questionFor(approval: Approval): string {
  const { id, tool, message, arguments: args } = approval;
  const hidden = `Part of this is hidden, because it looks like a secret. Read it before you decide, with: pawl approvals --reveal ${id}`;
  return [
    hasHiddenParts(approval) && hidden,
    message && printable(message),
    `Allow ${tool} with these arguments?\n${printable(JSON.stringify(args, null, 2), { lines: true })}`,
  ]
    .filter(Boolean)
    .join("\n\n");
}
