import { createAnthropic } from "@ai-sdk/anthropic";
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { type LanguageModel, type LanguageModelMiddleware, wrapLanguageModel } from "ai";
import { nestsDeeperThan, parseJson } from "../common/json.js";
import { LIMITS } from "../common/limits.js";
import { suggest, type Workflow } from "../workflow/index.js";
import { ModelFault } from "./faults.js";

const ANTHROPIC_URL = "https://api.anthropic.com/v1";

/** An entry of `models`, ready to be asked. */
export interface Endpoint {
  readonly name: string;
  readonly url: string;
  readonly modelId: string;
  readonly apiKey: string | undefined;
  readonly model: LanguageModel;
}

/** A redirect is not followed, since that would take the key to an address that the file does not name. */
const fetchInPlace: typeof fetch = (url, init) => fetch(url, { ...init, redirect: "manual" });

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

export function endpointOf(models: Workflow["models"], name: string): Endpoint {
  const entry = Object.hasOwn(models, name) ? models[name] : undefined;
  if (!entry) {
    const hint = suggest(name, Object.keys(models), "models");
    throw new ModelFault(`The workflow no longer has the model ${name}. ${hint}`, { isLasting: true });
  }
  const { provider, model: modelId, apiKey, url = ANTHROPIC_URL } = entry;
  if (entry.url === undefined && apiKey === undefined) {
    const message = `The model ${name} has no api_key. Write api_key: \${ANTHROPIC_API_KEY} in its entry under models.`;
    throw new ModelFault(message, { isLasting: true });
  }

  // Given no address or no key, the Anthropic provider would take one from the environment.
  const shared = { baseURL: url, apiKey: apiKey ?? "", fetch: fetchInPlace };
  const create =
    provider === "anthropic"
      ? createAnthropic(shared)
      : createOpenAICompatible({ ...shared, name: "openaiCompatible", supportsStructuredOutputs: true });
  return { name, url, modelId, apiKey, model: wrapLanguageModel({ model: create(modelId), middleware: boundDepth }) };
}
