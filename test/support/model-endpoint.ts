import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { refusalOf } from "./model-refusals.js";

/**
 * A scripted model on loopback, which speaks OpenAI's chat completions and responses, and Anthropic's messages. It
 * refuses what they refuse (see model-refusals.ts), and lists such requests in `refused`.
 *
 * `script` gets each request as `{system, task, last, turn, tools, schema, raw, body, path, headers}`, where `task` is
 * the first message, `last` the newest, and `turn` counts from 1. It returns, or resolves to, one of these:
 *
 *   {text}                    prose
 *   {calls: [[tool, args]]}   tool calls; `args` that is a string goes to an OpenAI client as it is
 *   {output}                  a result, as structured output if that was asked for, and else as a call of `submit`
 *   {status, headers, body}   exactly this response
 *   {drop: true}              a cut connection
 *
 * The first three may also have `isCutOff`, and `tokens` for the input's count (null: report no usage).
 */
export async function modelEndpoint(script) {
  const requests = [];
  const refused = [];
  const server = createServer(async (incoming, response) => {
    const wire = WIRES[incoming.url];
    if (!wire) return void response.writeHead(404).end("Not Found");
    const body = await json(incoming).catch(() => undefined);
    if (!body) return;
    const refusal = refusalOf(incoming.url, body);
    if (refusal) {
      refused.push(refusal.body.error.message);
      return void response
        .writeHead(refusal.status, { "content-type": "application/json" })
        .end(JSON.stringify(refusal.body));
    }
    const request = {
      ...readRequest(body),
      path: incoming.url,
      headers: incoming.headers,
      closed: once(response, "close"),
    };
    requests.push(request);
    server.emit("asked");

    const answer = await script(request);
    if (answer.drop) return void response.destroy();
    response.writeHead(answer.status ?? 200, { "content-type": "application/json", ...answer.headers });
    const reply = answer.status
      ? answer.body
      : wire({ tokens: 100, ...spelledOut(answer, request) }, requests.length, body);
    response.end(typeof reply === "string" ? reply : JSON.stringify(reply ?? {}));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${server.address().port}/v1`,
    requests,
    refused,
    /** Resolves once this many requests have come. */
    async received(count) {
      while (requests.length < count) await once(server, "asked");
    },
    close() {
      server.closeAllConnections();
      server.close();
    },
  };
}

export const call = (tool, args = {}) => ({ calls: [[tool, args]] });

/** An answer that never comes. */
export const silence = () => new Promise(() => {});

function readRequest(body) {
  const messages = body.messages ?? asMessages(body.input);
  const said = messages.filter(({ role }) => role !== "system" && role !== "developer");
  const tools = (body.tools ?? []).map((tool) => tool.function ?? tool);
  // For older Anthropic models, structured output is a forced call of this tool.
  const jsonTool = tools.find(({ name }) => name === "json");
  return {
    system: textOf(body.system ?? messages[0].content),
    task: textOf(said[0].content),
    last: textOf(said.at(-1).content),
    turn: said.filter(({ role }) => role === "assistant").length + 1,
    tools: tools.filter((tool) => tool !== jsonTool).map(({ name }) => name),
    schema:
      (body.response_format?.json_schema ?? (body.text ?? body.output_config)?.format)?.schema ??
      jsonTool?.input_schema,
    raw: JSON.stringify(body),
    body,
  };
}

/** In the Responses API, one answer is a row of items. */
function asMessages(items) {
  const messages = items.map(
    ({ type, role = type === "function_call_output" ? "tool" : "assistant", content, output }) => ({
      role,
      content: content ?? output,
    }),
  );
  return messages.filter(({ role }, index) => role !== "assistant" || messages[index - 1].role !== role);
}

function textOf(content) {
  return typeof content === "string" ? content : content.map((part) => part.text ?? textOf(part.content)).join("\n");
}

function spelledOut({ output, calls = [], ...rest }, { schema, body }) {
  if (output === undefined) return { calls, ...rest };
  if (schema && !body.tools) return { calls, text: JSON.stringify(output), ...rest };
  return { calls: [[schema ? "json" : "submit", output]], ...rest };
}

const WIRES = {
  "/v1/chat/completions"({ text = null, calls, isCutOff, tokens }, serial) {
    const toolCalls = calls.map(([name, args], index) => ({
      id: `call_${serial}_${index}`,
      type: "function",
      function: { name, arguments: typeof args === "string" ? args : JSON.stringify(args) },
    }));
    const message = { role: "assistant", content: text, tool_calls: calls.length ? toolCalls : undefined };
    return {
      choices: [{ index: 0, message, finish_reason: isCutOff ? "length" : calls.length ? "tool_calls" : "stop" }],
      usage: tokens === null ? undefined : { prompt_tokens: tokens, completion_tokens: 10 },
    };
  },
  "/v1/responses"({ text, calls, isCutOff, tokens }, serial, { include = [] }) {
    const reasoning = { type: "reasoning", id: `rs_${serial}`, summary: [], encrypted_content: `sealed_${serial}` };
    const content = [{ type: "output_text", text, annotations: [] }];
    const functionCalls = calls.map(([name, args], index) => ({
      type: "function_call",
      id: `fc_${serial}_${index}`,
      call_id: `call_${serial}_${index}`,
      name,
      arguments: typeof args === "string" ? args : JSON.stringify(args),
    }));
    return {
      id: `resp_${serial}`,
      created_at: serial,
      status: isCutOff ? "incomplete" : "completed",
      incomplete_details: isCutOff ? { reason: "max_output_tokens" } : null,
      output: [
        ...(include.includes("reasoning.encrypted_content") ? [reasoning] : []),
        ...(text ? [{ type: "message", id: `msg_${serial}`, role: "assistant", content }] : []),
        ...functionCalls,
      ],
      usage: tokens === null ? undefined : { input_tokens: tokens, output_tokens: 10 },
    };
  },
  "/v1/messages"({ text, calls, isCutOff, tokens }, serial) {
    const uses = calls.map(([name, input], index) => ({
      type: "tool_use",
      id: `toolu_${serial}_${index}`,
      name,
      input,
    }));
    return {
      type: "message",
      role: "assistant",
      content: [...(text ? [{ type: "text", text }] : []), ...uses],
      stop_reason: isCutOff ? "max_tokens" : calls.length ? "tool_use" : "end_turn",
      usage: { input_tokens: tokens, output_tokens: 10 },
    };
  },
};
