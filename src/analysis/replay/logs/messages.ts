import { arrayOf, isJsonObject, type Json, type JsonObject, objectOf } from "../../../common/json.js";
import { misfit } from "../values.js";
import { type Conversation, textIn } from "./conversation.js";

// The messages of OpenAI's Chat Completions, the items of its Responses, and the messages of Anthropic.

/** The items of Responses that have no `role`. Those that end in `_call` and are not read below are hosted tools. */
const ITEM_TYPE =
  /_call$|_output$|^mcp_|^reasoning|^compaction|^(item_reference|program|additional_tools|configuration_update|current_time_reminder)$/;

export function isMessage(value: Json): value is JsonObject {
  if (!isJsonObject(value)) return false;
  if (typeof value.role !== "string") return typeof value.type === "string" && ITEM_TYPE.test(value.type);
  // Other providers' messages have a role too, and their calls would go unseen.
  return !["parts", "toolCalls", "toolInvocations"].some((key) => key in value);
}

/** The messages of a conversation, a request, a response or a pair of those. Undefined for anything else. */
export function messagesIn(value: Json | undefined): readonly Json[] | undefined {
  if (!isJsonObject(value)) return undefined;
  const { messages, input, output, items, data, choices, request, body, response } = value;
  const lists = [
    Array.isArray(messages) ? messages : undefined,
    typeof input === "string" && "model" in value ? [{ role: "user", content: input }] : undefined,
    ...[input, items, data, output].map((list) => (arrayOf(list).some(isMessage) ? arrayOf(list) : undefined)),
    Array.isArray(choices) ? choices.slice(0, 1).map((choice) => objectOf(choice).message ?? null) : undefined,
    ...[request, body, response].map((part = null) => (isMessage(part) ? [part] : messagesIn(part))),
  ].filter((list) => list !== undefined);
  return lists.length ? lists.flat() : undefined;
}

export function readMessage(message: JsonObject, conversation: Conversation): void {
  const { role, content = null } = message;
  if (role === undefined) readItem(message, conversation);
  else if (role === "tool" || role === "function")
    conversation.answer(message.tool_call_id, {
      content,
      isError: message.is_error === true || message.status === "error",
    });
  else {
    if (role === "user") conversation.prompt ??= textIn(content) ?? textIn(objectOf(arrayOf(content)[0]).text);
    for (const block of arrayOf(content)) readBlock(objectOf(block), conversation);
    readToolCalls(message, conversation);
  }
}

function readToolCalls({ tool_calls: listed, function_call: legacy }: JsonObject, conversation: Conversation): void {
  if (listed && !Array.isArray(listed)) throw misfit("tool_calls is not a list");
  const calls = [...arrayOf(listed), ...(legacy ? [{ function: legacy }] : [])].map(objectOf);
  conversation.beginTurn(calls.map(({ id }) => id));
  for (const call of calls) {
    const { name, arguments: args, input } = objectOf(call.function ?? call.custom);
    conversation.ask({ id: call.id, name, arguments: args ?? input });
  }
}

function readBlock(block: JsonObject, conversation: Conversation): void {
  const { type, id, name, input, server_name: server, content = "" } = block;
  if (type === "tool_use" || type === "mcp_tool_use") conversation.ask({ id, name, server, arguments: input });
  else if (type === "server_tool_use") conversation.leaveOut();
  else if (type === "tool_result" || type === "mcp_tool_result")
    conversation.answer(block.tool_use_id, { content, isError: block.is_error === true });
  else if (type === "tool-call" || "toolUse" in block) throw misfit("it has a tool call in another provider's form");
}

function readItem(item: JsonObject, conversation: Conversation): void {
  const { type, call_id: id = item.id, name, namespace, arguments: args = item.input, output = null, error } = item;
  if (type === "function_call" || type === "custom_tool_call") {
    conversation.ask({ id, name, server: serverOf(textIn(namespace), conversation), arguments: args });
  } else if (type === "function_call_output" || type === "custom_tool_call_output") {
    conversation.answer(id, { content: output });
  } else if (type === "mcp_call") {
    conversation.ask({ id, name, server: item.server_label, arguments: args });
    const content = error ? (objectOf(error).content ?? objectOf(error).message ?? error) : output;
    if (content !== null) conversation.answer(id, { content, isError: Boolean(error) });
  } else if (textIn(type)?.endsWith("_call")) {
    conversation.leaveOut();
  }
}

/** Codex has namespaces for its own tools too. */
function serverOf(namespace: string | undefined, { isTranscript }: Conversation): string | undefined {
  return /^mcp__(.+?)(?:__)?$/.exec(namespace ?? "")?.[1] ?? (isTranscript ? undefined : namespace);
}
