// The streaming form of three providers' APIs. `read` takes a request apart, and `write` gives the events of an answer,
// which is a call `{id, tool, input}` or a `{text}`.
import { randomUUID } from "node:crypto";

const partsOf = (content) => (typeof content === "string" ? [{ text: content }] : (content ?? []));
const textOf = (content) =>
  partsOf(content)
    .map((part) => part.text ?? JSON.stringify(part))
    .join("\n");

export const messages = {
  path: /^\/v1\/messages(\?|$)/,
  read: ({ messages, tools = [] }) => ({
    tools: tools.map(({ name }) => name),
    prompt: textOf(messages[0].content),
    results: messages
      .flatMap(({ content }) => partsOf(content))
      .filter(({ type }) => type === "tool_result")
      .map(({ tool_use_id, content }) => [tool_use_id, textOf(content)]),
  }),
  write({ id, tool, input, text }) {
    const usage = { input_tokens: 1, output_tokens: 1 };
    const message = {
      id: `msg_${randomUUID()}`,
      type: "message",
      role: "assistant",
      model: "mock",
      content: [],
      usage,
    };
    const block = tool ? { type: "tool_use", id, name: tool, input: {} } : { type: "text", text: "" };
    const delta = tool
      ? { type: "input_json_delta", partial_json: JSON.stringify(input) }
      : { type: "text_delta", text };
    return [
      { type: "message_start", message },
      { type: "content_block_start", index: 0, content_block: block },
      { type: "content_block_delta", index: 0, delta },
      { type: "content_block_stop", index: 0 },
      { type: "message_delta", delta: { stop_reason: tool ? "tool_use" : "end_turn" }, usage },
      { type: "message_stop" },
    ];
  },
};

export const generateContent = {
  path: /:streamGenerateContent/,
  read({ contents, tools = [] }) {
    const parts = contents.filter(({ role }) => role === "user").flatMap(({ parts }) => parts);
    return {
      tools: tools.flatMap(({ functionDeclarations = [] }) => functionDeclarations.map(({ name }) => name)),
      prompt: parts.map(({ text }) => text).join("\n"),
      results: parts
        .flatMap(({ functionResponse }) => functionResponse ?? [])
        // Gemini CLI adds to a call's id.
        .map(({ id, response }) => [/call_[a-z]+_\d+/.exec(id)?.[0], response.error ?? response.output]),
    };
  },
  write({ id, tool, input, text }) {
    const parts = [tool ? { functionCall: { id, name: tool, args: input } } : { text }];
    const usageMetadata = { promptTokenCount: 1, totalTokenCount: 2 };
    return [{ candidates: [{ content: { role: "model", parts }, finishReason: "STOP" }], usageMetadata }];
  },
};

/** A tool in a namespace is called NAMESPACE.NAME here. A text as `input` makes a freeform call. */
export const responses = {
  path: /\/responses$/,
  read: ({ input, tools = [] }) => ({
    tools: [...tools, ...input.flatMap((item) => item.tools ?? [])].flatMap(
      ({ name, type, tools }) => tools?.map((inner) => `${name}.${inner.name}`) ?? name ?? type,
    ),
    prompt: input
      .filter(({ role, type }) => role === "user" || type === "agent_message")
      .map(({ content }) => textOf(content))
      .join("\n"),
    results: input
      .filter(({ type }) => type?.endsWith("_output"))
      .map(({ call_id, output, tools }) => [call_id, textOf(output ?? tools)]),
  }),
  write(step) {
    const response = { id: `resp_${randomUUID()}`, usage: { input_tokens: 1, output_tokens: 1, total_tokens: 2 } };
    return [
      { type: "response.created", response },
      { type: "response.output_item.done", item: outputItem(step) },
      { type: "response.completed", response },
    ];
  },
};

function outputItem({ id: call_id, tool, input, text }) {
  if (!tool) return { type: "message", role: "assistant", content: [{ type: "output_text", text }] };
  if (tool === "tool_search") return { type: "tool_search_call", call_id, execution: "client", arguments: input };
  const [name, namespace] = tool.split(".").reverse();
  return typeof input === "string"
    ? { type: "custom_tool_call", call_id, name, namespace, input }
    : { type: "function_call", call_id, name, namespace, arguments: JSON.stringify(input) };
}
