import { isJsonObject, type Json, type JsonObject, objectOf } from "../../../common/json.js";
import { type Conversation, textIn } from "./conversation.js";
import { readMessage } from "./messages.js";

/** A coding client's record of a session, with one event on each line. */
export interface Transcript {
  fits(event: JsonObject): boolean;
  /** The session's id, if the event can be the first of a session. */
  sessionBegunBy(event: JsonObject): string | undefined;
  read(event: JsonObject, conversation: Conversation): void;
}

/** The files under `~/.claude/projects`, and what `claude --output-format stream-json` prints. */
const claudeCode: Transcript = {
  fits(event) {
    const { type, sessionId = event.session_id } = event;
    if (typeof type !== "string" || "role" in event) return false;
    if (type === "user" || type === "assistant") return isJsonObject(event.message);
    return typeof sessionId === "string" || type === "summary" || type.startsWith("file-history-");
  },
  // A session that was resumed has a new id, and goes on from a message of the old one.
  sessionBegunBy: (event) =>
    (isTurn(event) || event.uuid) && !event.parentUuid ? textIn(event.sessionId ?? event.session_id) : undefined,
  read(event, conversation) {
    if (isTurn(event)) readMessage({ role: event.type ?? null, ...objectOf(event.message) }, conversation);
  },
};

/** The events of a request to the API repeat messages that the transcript has already. */
function isTurn({ type, message }: JsonObject): boolean {
  return isJsonObject(message) && "content" in message && !textIn(type)?.startsWith("api-request");
}

/** The files under `~/.codex/sessions`. */
const codexRollout: Transcript = {
  fits: ({ type, payload }) => typeof type === "string" && isJsonObject(payload),
  sessionBegunBy: ({ type, payload }) => (type === "session_meta" ? textIn(objectOf(payload).id) : undefined),
  read({ type, payload: written }, conversation) {
    const payload = objectOf(written);
    if (type !== "event_msg") readMessage(payload, conversation);
    // Only these events have the calls that the model makes from its scripts, and say whether a result is an error.
    else if (payload.type === "item_completed" && objectOf(payload.item).type === "McpToolCall")
      readMcpCall(objectOf(payload.item), conversation);
    else if (payload.type === "mcp_tool_call_end") {
      const { Ok: result = null, Err: error = null } = objectOf(payload.result);
      readMcpCall({ ...objectOf(payload.invocation), id: payload.call_id ?? null, result, error }, conversation);
    }
  },
};

const CODEX_TOOLS: readonly (Json | undefined)[] = [
  "command_execution",
  "file_change",
  "web_search",
  "collab_tool_call",
];

/** What `codex exec --json` prints. */
const codexExec: Transcript = {
  fits: ({ type }) => /^(thread|turn|item)\.\w+$/.test(textIn(type) ?? ""),
  sessionBegunBy: ({ type, thread_id: id }) => (type === "thread.started" ? textIn(id) : undefined),
  read({ type, item: written }, conversation) {
    if (type !== "item.completed") return;
    // The items of a resumed thread are numbered from 0 again.
    const { id: _, ...item } = objectOf(written);
    if (item.type === "mcp_tool_call") readMcpCall(item, conversation);
    else if (CODEX_TOOLS.includes(item.type)) conversation.leaveOut();
  },
};

function readMcpCall(call: JsonObject, conversation: Conversation): void {
  const { id, server, tool, arguments: args, result, error, status } = call;
  // Codex reports its own tools for resources as if a server had them.
  if (/^(list|read)_mcp_resource/.test(textIn(tool) ?? "")) return;
  conversation.ask({ id, name: tool, server, arguments: args });
  const content = result ?? objectOf(error).message ?? error ?? null;
  conversation.answer(id, { content, isError: Boolean(error) || status === "failed", isVerbatim: true });
}

export const TRANSCRIPTS: readonly Transcript[] = [codexRollout, codexExec, claudeCode];
