import { createHash } from "node:crypto";
import stringify from "safe-stable-stringify";
import { messageOf } from "../../common/errors.js";
import type { JsonObject } from "../../common/json.js";
import { isBuiltInType } from "../built-in.js";
import { compilePattern } from "../expressions/functions.js";
import type { Findings, Path } from "../findings.js";
import type { WrittenFile } from "../format/file.js";
import type { WrittenState } from "../format/state.js";
import { type Limits, ROOT, type Workflow } from "../model.js";
import { checkRegions, descendants } from "../regions.js";
import { compileClaim } from "./claims.js";
import { checkClientTools } from "./client.js";
import { type Context, compileEach, durationMs } from "./context.js";
import { baseNames, plus } from "./names.js";
import { compileRequirements, compileUse } from "./parts.js";
import { compileRules, declareMarks } from "./rules.js";
import { compileSettings, type Machine, type Settings } from "./settings.js";
import { childrenOf, compileState } from "./state.js";

export interface Origin {
  /** The file, if there is one. Without one, local tools come from the program and need no module. */
  readonly path?: string;
  /** Absent for a workflow that is restored from its definition. */
  readonly machine?: Machine;
}

const NO_SETTINGS: Settings = { servers: {}, shells: {}, models: {}, module: undefined, credentials: [] };
const DEFAULT_LIMITS = { transitions: 1000, refusalsInARow: 50, answerWithinMs: 50_000 };

/** Compiles all that it can and reports the rest. The result may be used only if no error was found. */
export function compileWorkflow(written: WrittenFile, { path, machine }: Origin, findings: Findings): Workflow {
  const vars = (machine?.environment.expandAll(written.vars ?? {}, ["vars"]) ?? written.vars ?? {}) as JsonObject;
  const hasLocalTools = path === undefined || written.module !== undefined;
  const context: Context = {
    findings,
    vars,
    states: declareStates(written, [], new Map(), findings),
    servers: new Set([...Object.keys(written.servers ?? {}), ...(hasLocalTools ? ["local"] : [])]),
    builtIn: builtInServers(written),
    models: new Set(Object.keys(written.models ?? {})),
    marks: declareMarks(written.rules),
    marksRead: new Set(),
    reads: new Set(),
  };
  const root = compileState(written, { name: ROOT, parent: undefined, at: [] }, context);
  checkRegions(root, findings);
  checkLiteralVariables(written.vars ?? {}, findings);
  const states = descendants(root);
  const calls = states.flatMap(({ tools, steps }) => [...tools.values(), ...steps]);
  const definition = definitionOf(written);
  const { rules, observedRules } = compileRules(written.rules, context);
  const workflow: Workflow = {
    name: written.name ?? "",
    description: written.description,
    path,
    definition,
    digest: createHash("sha256").update(stringify(definition)).digest("hex"),
    ...(machine ? compileSettings(written, machine, findings) : NO_SETTINGS),
    builtIn: context.builtIn,
    vars,
    invariants: compileRequirements(written.invariants, ["invariants"], baseNames(context)).require,
    rules,
    observedRules,
    observes: observedRules.length > 0 || calls.some(({ observed }) => observed.length > 0),
    limits: compileLimits(written.limits ?? {}, context),
    restart: written.restart ?? false,
    notify: compileUse(written.notify, ["notify"], plus(baseNames(context), "result")),
    redact: { fields: written.redact?.fields ?? [], patterns: checkPatterns(written.redact?.patterns, findings) },
    claims: compileEach(written.prove, ["prove"], (claim, at) => compileClaim(claim, at, context)),
    root,
    states: new Map(states.map((state) => [state.name, state])),
    calls: new Map(calls.map((call) => [call.id, call])),
    guarded: new Set(calls.flatMap(({ use }) => use ?? [])),
    marks: [...new Set([...context.marks, ...context.marksRead])].sort(),
    readsGoal: context.reads.has("goal"),
    readsCaller: context.reads.has("caller"),
  };
  checkClientTools(workflow, context);
  return workflow;
}

function builtInServers({ servers = {} }: WrittenFile): Workflow["builtIn"] {
  return new Map(Object.entries(servers).flatMap(([name, { type }]) => (isBuiltInType(type) ? [[name, type]] : [])));
}

/** Of servers and models only what the rules refer to stays: their names, and the type of a built-in server. */
function definitionOf({ $schema: _schema, module: _module, servers, models, ...rules }: WrittenFile): JsonObject {
  const types = [...builtInServers({ servers })].map(([name, type]) => [name, { type }]);
  const names = (record: object) => Object.fromEntries(Object.keys(record).map((name) => [name, {}]));
  return {
    ...rules,
    ...(servers && { servers: { ...names(servers), ...Object.fromEntries(types) } }),
    ...(models && { models: names(models) }),
  } as JsonObject;
}

function declareStates(written: WrittenState, at: Path, declared: Map<string, Path>, findings: Findings) {
  for (const [name, child, childAt] of childrenOf(written, at)) {
    const first = declared.get(name);
    if (first) {
      const hint = `The other is ${first.join(".")}. Names are unique at any depth, so that goto needs no path.`;
      findings.error("duplicate_state", childAt, `there are two states called "${name}"`, { hint, onKey: true });
    } else if (!/^[\p{L}\p{N}_][\p{L}\p{M}\p{N}_. -]*$/u.test(name)) {
      const hint = "Start with a letter or a digit, and use only those, spaces, dots, _ and -.";
      findings.error("invalid_name", childAt, `a state can't be called "${name}"`, { hint, onKey: true });
    }
    declared.set(name, first ?? childAt);
    declareStates(child, childAt, declared, findings);
  }
  return declared;
}

function checkLiteralVariables(vars: JsonObject, findings: Findings): void {
  for (const [name, start] of Object.entries(vars)) {
    if (typeof start !== "string" || !start.startsWith("${{")) continue;
    const hint = "Set it in a step of the first state. An environment variable is written ${NAME}.";
    findings.warning("invalid_expression", ["vars", name], "a starting value is never evaluated", { hint });
  }
}

function compileLimits(written: NonNullable<WrittenFile["limits"]>, context: Context): Limits {
  const answerWithinMs = durationMs(written.answer_within, ["limits", "answer_within"], context);
  return {
    transitions: written.transitions ?? DEFAULT_LIMITS.transitions,
    refusalsInARow: written.refusals_in_a_row ?? DEFAULT_LIMITS.refusalsInARow,
    startsPerHour: written.starts_per_hour,
    idleMs: durationMs(written.idle, ["limits", "idle"], context),
    answerWithinMs: answerWithinMs ?? DEFAULT_LIMITS.answerWithinMs,
  };
}

function checkPatterns(patterns: string[] | undefined, findings: Findings): string[] {
  return compileEach(patterns, ["redact", "patterns"], (pattern, at) => {
    try {
      compilePattern(pattern);
    } catch (error) {
      findings.error("invalid_pattern", at, messageOf(error), {
        hint: "RE2 has no look-around and no back-references.",
      });
    }
    return pattern;
  });
}
