// The tools, resources and prompts that the conformance suite asks for, on stdio. With --stateless it speaks only
// MCP 2026-07-28. Otherwise Pawl opens a session, in which the SDK sends each question as a request.
import { setTimeout as delay } from "node:timers/promises";
import { ResourceNotFoundError, Server } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";

const text = (words) => ({ type: "text", text: words });
const embedded = (uri) => ({ type: "resource", resource: { uri, mimeType: "text/plain", text: "A note." } });
const IMAGE = { type: "image", mimeType: "image/png", data: btoa("pixels") };
const AUDIO = { type: "audio", mimeType: "audio/wav", data: btoa("samples") };
const STRING = { type: "string" };
const TITLED = ["a", "b"].map((value) => ({ const: value, title: value.toUpperCase() }));

const form = (properties) => ({
  method: "elicitation/create",
  params: { message: "Please fill this in.", requestedSchema: { type: "object", properties } },
});
const SAMPLE = {
  method: "sampling/createMessage",
  params: { messages: [{ role: "user", content: text("Say hello.") }], maxTokens: 10 },
};
const ROOTS = { method: "roots/list", params: {} };

const returning =
  (...content) =>
  () => ({ content });

/** Asks each round of questions in turn, and then gives `finish` the last answers. */
function asking(rounds, finish = (answers) => ({ content: [text(`state-ok ${JSON.stringify(answers)}`)] })) {
  return (_, { requestState, inputResponses }) => {
    const round = Number(requestState() ?? 0);
    if (round === rounds.length) return finish(inputResponses);
    return { resultType: "input_required", inputRequests: rounds[round], requestState: String(round + 1) };
  };
}

/** Reports three times, and then succeeds. */
function reporting(report) {
  return async (_, request) => {
    for (const percent of [0, 50, 100]) await report(request, percent).then(() => delay(50));
    return { content: [text("Done.")] };
  };
}

const logging = reporting(({ log }, percent) => log("info", `${percent}% done.`));
const askingName = asking([{ user_name: form({ name: STRING }) }]);
const confirming = asking([{ confirm: form({ ok: { type: "boolean" } }) }]);

const TOOLS = {
  test_simple_text: returning(text("Some text.")),
  test_image_content: returning(IMAGE),
  test_audio_content: returning(AUDIO),
  test_embedded_resource: returning(embedded("test://note")),
  test_multiple_content_types: returning(text("Some text."), IMAGE, embedded("test://note")),
  test_error_handling: () => ({ content: [text("It failed, as asked.")], isError: true }),
  test_reconnection: () => delay(100, { content: [text("Done.")] }),
  json_schema_2020_12_tool: returning(text("Done.")),
  test_custom_headers: returning(text("Done.")),
  test_tool_with_logging: logging,
  test_logging_tool: logging,
  test_tool_with_progress: reporting(({ notify, _meta: { progressToken } }, progress) =>
    notify({ method: "notifications/progress", params: { progressToken, progress, total: 100 } }),
  ),
  test_elicitation: asking([{ user: form({ username: STRING, email: STRING }) }]),
  test_elicitation_sep1034_defaults: asking([
    {
      defaults: form({
        name: { ...STRING, default: "John Doe" },
        age: { type: "integer", default: 30 },
        score: { type: "number", default: 95.5 },
        status: { ...STRING, enum: ["active", "inactive", "pending"], default: "active" },
        verified: { type: "boolean", default: true },
      }),
    },
  ]),
  test_elicitation_sep1330_enums: asking([
    {
      enums: form({
        untitledSingle: { ...STRING, enum: ["a", "b"] },
        titledSingle: { ...STRING, oneOf: TITLED },
        legacyEnum: { ...STRING, enum: ["a", "b"], enumNames: ["A", "B"] },
        untitledMulti: { type: "array", items: { ...STRING, enum: ["a", "b"] } },
        titledMulti: { type: "array", items: { anyOf: TITLED } },
      }),
    },
  ]),
  test_streaming_elicitation: askingName,
  test_input_required_result_elicitation: askingName,
  test_input_required_result_request_state: confirming,
  test_input_required_result_tampered_state: confirming,
  test_input_required_result_multi_round: asking([
    { step1: form({ name: STRING }) },
    { step2: form({ color: STRING }) },
  ]),
  test_input_required_result_list_roots: asking([{ client_roots: ROOTS }]),
  test_input_required_result_multiple_inputs: asking([
    { user_name: form({ name: STRING }), greeting: SAMPLE, client_roots: ROOTS },
  ]),
  ...Object.fromEntries(
    ["sampling", "missing_capability", "input_required_result_sampling", "input_required_result_capabilities"].map(
      (name) => [`test_${name}`, asking([{ greeting: SAMPLE }])],
    ),
  ),
  test_trigger_prompt_change: async (_, __, server) => {
    PROMPTS[`added_${Object.keys(PROMPTS).length}`] = PROMPTS.test_simple_prompt;
    await server.sendPromptListChanged();
    return { content: [text("Done.")] };
  },
};

const SCHEMAS = {
  test_elicitation: { properties: { message: STRING } },
  test_sampling: { properties: { prompt: STRING } },
  test_custom_headers: { properties: { region: { ...STRING, "x-mcp-header": "Region" } } },
  json_schema_2020_12_tool: {
    $schema: "https://json-schema.org/draft/2020-12/schema",
    $defs: { address: { $anchor: "addressDef", type: "object" } },
    properties: { address: { $ref: "#/$defs/address" }, phone: STRING, email: STRING },
    allOf: [{ anyOf: [{ required: ["phone"] }, { required: ["email"] }] }],
    if: { required: ["address"] },
    // biome-ignore lint/suspicious/noThenProperty: it is JSON Schema's keyword.
    then: { required: ["phone"] },
    else: { required: ["email"] },
    additionalProperties: false,
  },
};

const messages = (...contents) => ({ messages: contents.map((content) => ({ role: "user", content })) });
const PROMPTS = {
  test_simple_prompt: () => messages(text("A prompt.")),
  test_prompt_with_arguments: ({ arg1, arg2 }) => messages(text(`A prompt with ${arg1} and ${arg2}.`)),
  test_prompt_with_embedded_resource: ({ resourceUri }) => messages(embedded(resourceUri), text("Read it.")),
  test_prompt_with_image: () => messages(IMAGE, text("Look at it.")),
  test_input_required_result_prompt: asking([{ user_context: form({ context: STRING }) }], () =>
    messages(text("A prompt.")),
  ),
};

const RESOURCES = {
  "test://static-text": { mimeType: "text/plain", text: "Some text." },
  "test://static-binary": { mimeType: "image/png", blob: IMAGE.data },
  "test://watched-resource": { mimeType: "text/plain", text: "Some text." },
};

function read(uri) {
  const id = uri.match(/^test:\/\/template\/(\w+)\/data$/)?.[1];
  const content = id ? { mimeType: "application/json", text: JSON.stringify({ id }) } : RESOURCES[uri];
  if (!content) throw new ResourceNotFoundError(uri);
  return { contents: [{ uri, ...content }] };
}

const described = (table, more) =>
  Object.keys(table).map((name) => ({ name, description: "For the suite.", ...more?.(name) }));

function createServer() {
  const capabilities = {
    tools: {},
    prompts: { listChanged: true },
    resources: { subscribe: true },
    completions: {},
    logging: {},
  };
  const server = new Server({ name: "conformance", version: "1.0.0" }, { capabilities });
  const handlers = {
    "tools/list": () => ({
      tools: described(TOOLS, (name) => ({
        inputSchema: { type: "object", ...SCHEMAS[name] },
        annotations: { readOnlyHint: true },
      })),
    }),
    "tools/call": ({ name, arguments: args }, request) => TOOLS[name](args, request, server),
    "prompts/list": () => ({ prompts: described(PROMPTS) }),
    "prompts/get": ({ name, arguments: args }, request) => PROMPTS[name](args, request),
    "resources/list": () => ({ resources: described(RESOURCES, (uri) => ({ uri })) }),
    "resources/templates/list": () => ({
      resourceTemplates: [{ name: "data", uriTemplate: "test://template/{id}/data" }],
    }),
    "resources/read": ({ uri }) => read(uri),
    "resources/subscribe": () => ({}),
    "resources/unsubscribe": () => ({}),
    "completion/complete": () => ({ completion: { values: ["paris"] } }),
  };
  for (const [method, handle] of Object.entries(handlers)) {
    server.setRequestHandler(method, ({ params }, { mcpReq }) => handle(params, mcpReq));
  }
  return server;
}

serveStdio(createServer, process.argv.includes("--stateless") ? { legacy: "reject" } : {});
