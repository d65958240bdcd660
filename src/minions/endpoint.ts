import { type LanguageModel, type LanguageModelMiddleware, wrapLanguageModel } from "ai";
import { getEntry, nestsDeeperThan, parseJson } from "../common/json.js";
import { LIMITS } from "../common/limits.js";
import { type Model, suggest, type Workflow } from "../workflow/index.js";
import { type Dialect, firstDialect } from "./dialect.js";
import { ModelFault } from "./faults.js";
import { withoutLoneSurrogates } from "./provider-limits.js";

const ANTHROPIC = { url: "https://api.anthropic.com/v1", keyVariable: "ANTHROPIC_API_KEY" };
const OPENAI = { url: "https://api.openai.com/v1", keyVariable: "OPENAI_API_KEY" };

/** An entry of `models`, ready to be asked. */
export interface Endpoint {
  readonly name: string;
  readonly url: string;
  readonly modelId: string;
  readonly apiKey: string | undefined;
  dialect: Dialect;
}

/** A redirect is not followed, since that would take the key to an address that the file does not name. */
const send: typeof fetch = (url, init) =>
  fetch(url, { ...init, body: withoutLoneSurrogates(String(init?.body)), redirect: "manual" });

const JUST_TOO_DEEP = `${'{"":'.repeat(LIMITS.argumentDepth)}{}${"}".repeat(LIMITS.argumentDepth)}`;

/** Arguments nested without end would overflow the library's stack. What takes their place is refused just the same. */
const boundDepth: LanguageModelMiddleware = {
  specificationVersion: "v3",
  async wrapGenerate({ doGenerate }) {
    const result = await doGenerate();
    const content = result.content.map((part) =>
      part.type === "tool-call" && nestsDeeperThan(parseJson(part.input) ?? null, LIMITS.argumentDepth)
        ? { ...part, input: JUST_TOO_DEEP }
        : part,
    );
    return { ...result, content };
  },
};

/** All the minions of a model share its endpoint, so that its dialect is learnt once. */
const endpoints = new WeakMap<Model, Endpoint>();

export function endpointOf(models: Workflow["models"], name: string): Endpoint {
  const entry = getEntry(models, name);
  if (!entry) {
    const hint = suggest(name, Object.keys(models), "models");
    throw new ModelFault(`The workflow no longer has the model ${name}. ${hint}`, { isLasting: true });
  }
  const { provider, model: modelId, apiKey } = entry;
  const home = provider === "anthropic" ? ANTHROPIC : OPENAI;
  if (entry.url === undefined && apiKey === undefined) {
    const message = `The model ${name} has no api_key. Write api_key: \${${home.keyVariable}} in its entry under models.`;
    throw new ModelFault(message, { isLasting: true });
  }
  const url = entry.url ?? home.url;
  const endpoint = endpoints.get(entry) ?? { name, url, modelId, apiKey, dialect: firstDialect(entry) };
  endpoints.set(entry, endpoint);
  return endpoint;
}

export async function modelOf(endpoint: Endpoint, dialect: Dialect): Promise<LanguageModel> {
  return wrapLanguageModel({ model: await bareModelOf(endpoint, dialect), middleware: boundDepth });
}

/** Each provider's package is large, so only the one in use is loaded. */
async function bareModelOf({ url, apiKey = "", modelId }: Endpoint, { api, capField }: Dialect) {
  // Given no address or no key, a provider would take one from the environment.
  const shared = { baseURL: url, apiKey, fetch: send };
  if (api === "messages") return (await import("@ai-sdk/anthropic")).createAnthropic(shared)(modelId);
  if (api === "responses") return (await import("@ai-sdk/openai")).createOpenAI(shared).responses(modelId);
  return (await import("@ai-sdk/openai-compatible")).createOpenAICompatible({
    ...shared,
    name: "openaiCompatible",
    supportsStructuredOutputs: true,
    transformRequestBody: ({ max_tokens: cap, ...body }) => ({ ...body, [capField]: cap }),
  })(modelId);
}
