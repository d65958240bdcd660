import { PawlError } from "../common/errors.js";
import { lineageOf, mayNeedStandIn } from "../states/index.js";
import { type State, suggest, type Workflow } from "../workflow/index.js";

/** The model that stands in for the client. Only a workflow that could need one has to say which. */
export function chooseModel({ name, models, states }: Workflow, wanted: string | undefined): string | undefined {
  const names = Object.keys(models);
  if (wanted !== undefined && !names.includes(wanted)) {
    throw new PawlError("invalid_input", `The workflow ${name} has no model ${wanted}.`, {
      hint: suggest(wanted, names, "models"),
    });
  }
  const needy = [...states.values()].find(needsStandIn);
  if (wanted !== undefined || names.length === 1 || !needy) return wanted ?? names[0];

  const hint = names.length
    ? `Choose one with --model: ${names.join(", ")}.`
    : "Add one, such as models: { local: { provider: openai-compatible, url: http://127.0.0.1:11434/v1, model: qwen3 } }.";
  const has = names.length ? "several" : "none";
  throw new PawlError("invalid_input", `The state ${needy.name} needs a model, and ${name} has ${has} under models.`, {
    hint,
  });
}

function needsStandIn(state: State): boolean {
  const offersTools = ({ allow, tools }: State) =>
    allow.length > 0 || [...tools.values()].some((tool) => !tool.byOperator);
  return mayNeedStandIn(state) && lineageOf(state).some(offersTools);
}
