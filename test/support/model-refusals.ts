// What OpenAI and Anthropic refuse, by their API references and by the errors that their users report.
import { Ajv2020 } from "ajv/dist/2020.js";

const TOOL_NAME = /^[a-zA-Z0-9_-]{1,64}$/;
const REASONS = /^(o\d|gpt-[5-9]|reasoning-deployment)/;
const TOOLS_NEED_RESPONSES = /^gpt-(5\.[6-9]|6)/;
const ONLY_RESPONSES = /-(pro|codex)$/;
const LARGEST_CAPS = { "gpt-4-turbo": 4096, "claude-3-5-haiku-latest": 8192 };
const ajv = new Ajv2020();

/** The provider's error response to this request, if it has one. */
export function refusalOf(path, body) {
  const message = [...RULES[path](body), ...anyProvider(body)].find(Boolean);
  if (!message) return undefined;
  const status = message.includes("only supported in") ? 404 : 400;
  return { status, body: { type: "error", error: { type: "invalid_request_error", message } } };
}

const RULES = {
  *"/v1/chat/completions"({ model, messages, tools = [], max_tokens, response_format }) {
    yield ONLY_RESPONSES.test(model) && "This model is only supported in v1/responses and not in v1/chat/completions.";
    yield REASONS.test(model) &&
      max_tokens !== undefined &&
      "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.";
    yield TOOLS_NEED_RESPONSES.test(model) &&
      tools.length > 0 &&
      `Function tools with reasoning_effort are not supported for ${model} in /v1/chat/completions. To use function tools, use /v1/responses or set reasoning_effort to 'none'.`;
    const functions = tools.map((tool) => tool.function);
    yield* names([...functions, ...messages.flatMap(({ tool_calls = [] }) => tool_calls.map((call) => call.function))]);
    yield* openAiSchemas(functions, response_format?.json_schema);
  },

  *"/v1/responses"({ input, tools = [], max_output_tokens: cap, text, store }) {
    yield cap < 16 && "Invalid 'max_output_tokens': integer below minimum value. Expected a value >= 16.";
    const isStored = ({ type, encrypted_content }) =>
      type === "item_reference" || (type === "reasoning" && !encrypted_content);
    yield store === false &&
      input.some(isStored) &&
      "Item not found. Items are not persisted when `store` is set to false.";
    yield* names([...tools, ...input.filter(({ type }) => type === "function_call")]);
    yield* openAiSchemas(tools, text?.format);
  },

  *"/v1/messages"({ messages, tools = [], max_tokens, output_config }) {
    yield !(max_tokens >= 1) && "max_tokens: Field required";
    const blocks = messages.flatMap(({ content }) => content);
    yield blocks.some(({ text }) => text?.trim() === "") &&
      "messages: text content blocks must contain non-whitespace text";
    yield* names([...tools, ...blocks.filter(({ type }) => type === "tool_use")]);
    for (const { input_schema: schema } of tools) {
      yield schema.type !== "object" && "input_schema.type: Input should be 'object'";
      yield (schema.oneOf || schema.allOf || schema.anyOf) &&
        "input_schema does not support oneOf, allOf, or anyOf at the top level";
      yield Object.keys(schema.properties ?? {}).some((key) => !/^[a-zA-Z0-9_.-]{1,64}$/.test(key)) &&
        "input_schema.properties: Property keys should match pattern '^[a-zA-Z0-9_.-]{1,64}$'";
      yield !ajv.validate("https://json-schema.org/draft/2020-12/schema", schema) &&
        "input_schema: JSON schema is invalid. It must match JSON Schema draft 2020-12";
    }
    const isUntyped = (part) => !["type", "enum", "const", "anyOf", "allOf", "$ref"].some((key) => key in part);
    yield partsOf(output_config?.format?.schema).some(isUntyped) &&
      "output_config.format.schema: Empty schema ({}) that accepts any JSON value is not supported.";
  },
};

function* anyProvider(body) {
  yield body.max_tokens > LARGEST_CAPS[body.model] && `max_tokens is too large: ${body.max_tokens}.`;
  yield /(?<!\\)\\ud[89a-f]/.test(JSON.stringify(body)) &&
    "The request body is not valid JSON: no low surrogate in string";
}

function* names(named) {
  for (const { name } of named) yield !TOOL_NAME.test(name) && `Invalid name: it does not match ${TOOL_NAME}.`;
}

function* openAiSchemas(functions, format) {
  for (const { parameters, schema = parameters, strict } of [...functions, ...(format?.schema ? [format] : [])]) {
    yield (schema.type !== "object" ||
      ["oneOf", "anyOf", "allOf", "enum", "const", "not"].some((key) => key in schema)) &&
      "Invalid schema: schema must have type 'object' and not have 'oneOf'/'anyOf'/'allOf'/'enum'/'const'/'not' at the top level.";
    yield !schema.properties && "Invalid schema: object schema missing properties.";
    for (const { type, items, properties = {}, required = [] } of partsOf(schema)) {
      yield type === "array" && !items && "Invalid schema: array schema missing items.";
      yield Array.isArray(items) && "Invalid schema: items is not of type 'object', 'boolean'.";
      yield strict &&
        Object.keys(properties).some((key) => !required.includes(key)) &&
        "Invalid schema: 'required' must include every key in properties.";
    }
  }
}

function partsOf(schema) {
  if (typeof schema !== "object") return [];
  const { properties = {}, items = [], anyOf = [], oneOf = [], allOf = [] } = schema;
  return [schema, ...[Object.values(properties), items, anyOf, oneOf, allOf].flat().flatMap(partsOf)];
}
