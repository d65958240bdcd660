import type { Server } from "@modelcontextprotocol/sdk/server/index.js";
import type { RequestId } from "@modelcontextprotocol/sdk/types.js";
import type { jsonSchemaValidator } from "@modelcontextprotocol/sdk/validation";
import { printable } from "../common/printable.js";
import type { CallOptions } from "../runs/index.js";
import type { Approval } from "../states/index.js";

const LONGEST_WAIT_MS = 24 * 3_600_000;

/** Our one question has no fields to check. The SDK's own validator would build an Ajv for each session. */
export const NO_FIELDS: jsonSchemaValidator = {
  getValidator: () => (data) => ({ valid: true, data: data as never, errorMessage: undefined }),
};

/** The way to put an approval to the client's user, if the client has one. */
export function askUserThrough(server: Server, relatedRequestId: RequestId): CallOptions["askUser"] {
  if (!server.getClientCapabilities()?.elicitation?.form) return undefined;
  return async (approval) => {
    // With no fields, the client's own Accept and Decline are the answer.
    const { action } = await server.elicitInput(
      { message: questionFor(approval), requestedSchema: { type: "object", properties: {} } },
      { relatedRequestId, timeout: Math.min(approval.expiresAt - Date.now(), LONGEST_WAIT_MS) },
    );
    if (action === "cancel") return undefined;
    return { approve: action === "accept", actor: `user:${server.getClientVersion()?.name.slice(0, 100)}` };
  };
}

export function questionFor({ tool, message, arguments: args }: Approval): string {
  const question = `Allow ${tool} with these arguments?\n${printable(JSON.stringify(args, null, 2), { lines: true })}`;
  return message ? `${printable(message)}\n\n${question}` : question;
}
