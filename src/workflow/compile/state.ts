import { propertiesOf, requiredBy } from "../arguments.js";
import type { Path } from "../findings.js";
import type { WrittenState } from "../format/state.js";
import {
  type Call,
  DEFAULT_MINION_BUDGET,
  DEFAULT_TIMEOUT_MS,
  type Instruction,
  type Minion,
  type State,
  type Timer,
} from "../model.js";
import { suggest } from "../nearest.js";
import { compileCall } from "./call.js";
import { type Context, checkVariable, compileEach, compileEntries, durationMs, stateName } from "./context.js";
import { baseNames, type Names, plus } from "./names.js";
import { checkOfferedName, compileAllow } from "./offer.js";
import { compileEdges, compileFanOut, compileSet } from "./parts.js";
import { compilePrompts, compileResources } from "./relayed.js";
import { compileArgumentSchema, compileSchema } from "./schemas.js";
import { checkStructure } from "./structure.js";
import { condition, prose } from "./values.js";

type Identity = Pick<State, "name" | "parent" | "at">;

const DEFAULT_MAX_ATTEMPTS = 3;

export function compileState(written: WrittenState, identity: Identity, context: Context): State {
  const at = (key: keyof WrittenState) => [...identity.at, key];
  const names = baseNames(context);
  const workerNames = plus(names, written.minion?.each && "item");
  const submit = compileSubmit(written, identity, names);
  const children: State[] = [];
  const state: State = {
    ...identity,
    children,
    parallel: written.regions !== undefined,
    initial: written.initial,
    kind: written.kind,
    final: written.final,
    instructions: compileInstructions(written.instructions, at("instructions"), workerNames),
    allow: compileEach(written.allow, at("allow"), (allow, allowAt) => compileAllow(allow, allowAt, context)),
    resources: compileResources(written.resources, at("resources"), context),
    prompts: compilePrompts(written.prompts, at("prompts"), context),
    tools: new Map([...compileTools(written, identity, workerNames), ...(submit ? [["submit", submit] as const] : [])]),
    steps: compileSteps(written, identity, names),
    next: compileEdges(written.next, at("next"), names),
    after: compileTimers(written.after, at("after"), context),
    onError: stateName(written.on_error, at("on_error"), context),
    onDone: stateName(written.on_done, at("on_done"), context),
    input: compileSchema(written.input, at("input"), context),
    submit,
    maxAttempts: written.max_attempts ?? DEFAULT_MAX_ATTEMPTS,
    maxVisits: written.max_visits,
    minion: compileMinion(written.minion, at("minion"), names),
  };
  for (const name of propertiesOf(written.input)) {
    checkVariable(name, [...at("input"), "properties", name], context, { onKey: true });
  }
  for (const [index, name] of requiredBy(written.input).entries()) {
    checkVariable(name, [...at("input"), "required", index], context, {});
  }
  checkStructure(written, identity.at, context);
  for (const [name, child, childAt] of childrenOf(written, identity.at)) {
    children.push(compileState(child, { name, parent: state, at: childAt }, context));
  }
  return state;
}

export function childrenOf(written: WrittenState, at: Path): [name: string, state: WrittenState, at: Path][] {
  return (["states", "regions"] as const).flatMap((key) =>
    Object.entries(written[key] ?? {}).map(([name, child]): [string, WrittenState, Path] => [
      name,
      child,
      [...at, key, name],
    ]),
  );
}

function compileInstructions(written: WrittenState["instructions"], at: Path, names: Names): Instruction[] {
  const compile = (entry: Exclude<typeof written, string | undefined>[number], entryAt: Path) => {
    const isPlain = typeof entry === "string";
    const when = isPlain ? undefined : condition(entry.when, [...entryAt, "when"], names);
    const text = isPlain ? prose(entry, entryAt, names) : prose(entry.text, [...entryAt, "text"], names);
    return text && { when, text };
  };
  return typeof written === "string" ? [compile(written, at) ?? []].flat() : compileEach(written, at, compile);
}

function compileTools(written: WrittenState, { name: state, at }: Identity, names: Names): [string, Call][] {
  return compileEntries(written.tools, [...at, "tools"], (tool, toolAt, name) => {
    checkOfferedName(name, toolAt, names.context.findings);
    return compileCall(tool, { id: `${state}.${name}`, kind: "tool", name, state, at: toolAt }, names);
  });
}

function compileSteps(written: WrittenState, { name: state, at }: Identity, names: Names): Call[] {
  const nameOf = (step: { use?: string }) => step.use ?? "set";
  const [seen, totals] = [new Map<string, number>(), new Map<string, number>()];
  const countIn = (counts: Map<string, number>, name: string) =>
    counts.set(name, (counts.get(name) ?? 0) + 1).get(name);
  for (const step of written.steps ?? []) countIn(totals, nameOf(step));
  return compileEach(written.steps, [...at, "steps"], (step, stepAt) => {
    const name = nameOf(step);
    // With the total in it, an edit that adds a step of the same tool can't make a done step pass for one that is left.
    const id = `${state}#${name}#${countIn(seen, name)}/${totals.get(name)}`;
    return compileCall(step, { id, kind: "step", name, state, at: stepAt }, names);
  });
}

function compileSubmit(written: WrittenState, { name: state, at }: Identity, names: Names): Call | undefined {
  const set = compileSet(written.set, [...at, "set"], plus(names, "result"));
  if (!written.output) return undefined;
  return {
    id: `${state}.submit`,
    kind: "submit",
    name: "submit",
    state,
    at: [...at, "output"],
    input: compileArgumentSchema(written.output, [...at, "output"], names.context),
    with: Object.create(null),
    lookUps: [],
    let: Object.create(null),
    require: [],
    observed: [],
    onSuccess: { set, goto: [] },
    timeoutMs: DEFAULT_TIMEOUT_MS,
    retry: 0,
  };
}

function compileTimers(written: WrittenState["after"], at: Path, context: Context): Timer[] {
  return Object.entries(written ?? {}).map(([delay, target]) => ({
    at: [...at, delay],
    delayMs: durationMs(delay, [...at, delay], context) ?? 0,
    target: stateName(target, [...at, delay], context),
  }));
}

function compileMinion(written: WrittenState["minion"], at: Path, names: Names): Minion | undefined {
  if (!written) return undefined;
  const { findings, models } = names.context;
  const model = written.model ?? (models.size === 1 ? [...models].join() : "");
  if (!models.has(model)) {
    const message = model ? `there is no model "${model}"` : "the minion must name its model";
    findings.error("unknown_model", [...at, "model"], message, {
      hint: suggest(model, models, "entries under models"),
    });
  }
  const timeoutMs = durationMs(written.timeout, [...at, "timeout"], names.context);
  return {
    model,
    maxTurns: written.max_turns ?? DEFAULT_MINION_BUDGET.maxTurns,
    maxTokens: written.max_tokens,
    timeoutMs: timeoutMs ?? DEFAULT_MINION_BUDGET.timeoutMs,
    each: compileFanOut(written.each, [...at, "each"], names, timeoutMs),
  };
}
