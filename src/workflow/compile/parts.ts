import type * as z from "zod";
import type { JsonObject } from "../../common/json.js";
import { Guards } from "../expressions/guard.js";
import { describeKind } from "../expressions/values.js";
import type { Path } from "../findings.js";
import type * as format from "../format/parts.js";
import type { Pruned } from "../format/shape.js";
import type { Bindings, Each, Edge, Requirement, Use } from "../model.js";
import { checkVariable, compileEach, durationMs, stateName, toolName } from "./context.js";
import { kindOfTemplate, kindOfVariable } from "./kinds.js";
import type { Names } from "./names.js";
import { checkBoundCommand } from "./shell.js";
import { bindings, condition, prose, value } from "./values.js";

export type Written<Schema> = Pruned<z.input<Schema>>;

const DEFAULT_CONCURRENCY = 4;
const DEFAULT_ITEM_TIMEOUT_MS = 2 * 60_000;

/** The entries to enforce, and those that are only observed. */
export function compileRequirements(
  written: Written<typeof format.callRequirement>[] | undefined,
  at: Path,
  names: Names,
  guards = new Guards(),
): { require: Requirement[]; observed: Requirement[] } {
  const entries = compileEach(written, at, (rule, ruleAt) => {
    const that = condition(rule.that, [...ruleAt, "that"], names);
    const otherwise = prose(rule.else, [...ruleAt, "else"], names);
    return that && otherwise && { at: ruleAt, that: guards.admitting(that), else: otherwise, observe: rule.observe };
  });
  return { require: entries.filter(({ observe }) => !observe), observed: entries.filter(({ observe }) => observe) };
}

export function compileEdges(
  written: string | (Written<typeof format.edge> & { keywords?: string[] })[] | undefined,
  at: Path,
  names: Names,
): Edge[] {
  const { context } = names;
  if (typeof written === "string") return [{ at, target: stateName(written, at, context) }];
  return compileEach(written, at, ({ when, keywords, goto }, edgeAt) => {
    if (keywords) context.reads.add("goal");
    const guard = condition(when, [...edgeAt, "when"], names);
    const target = stateName(goto, [...edgeAt, "goto"], context);
    return target === undefined ? undefined : { at: edgeAt, target, when: guard, keywords };
  });
}

export function compileSet(written: JsonObject | undefined, at: Path, names: Names): Bindings {
  const { context } = names;
  for (const name of Object.keys(written ?? {})) checkVariable(name, [...at, name], context, { onKey: true });
  const set = bindings(written, at, names);
  for (const [name, template] of Object.entries(set)) {
    const [kept, given] = [kindOfVariable(name, context.vars), kindOfTemplate(template, context.vars)];
    if (!kept || !given || kept === given) continue;
    const message = `vars.${name} holds ${describeKind(kept)}, but this is ${describeKind(given)}`;
    const hint = "A variable keeps the type of its starting value. One that starts as null takes any.";
    context.findings.warning("wrong_type", [...at, name], message, { hint });
  }
  return set;
}

export function compileUse(written: Written<typeof format.use> | undefined, at: Path, names: Names): Use | undefined {
  const bound = bindings(written?.with, [...at, "with"], names);
  if (written?.use === undefined) return undefined;
  const use = { at, use: toolName(written.use, [...at, "use"], names.context), with: bound };
  checkBoundCommand(use, names.context);
  return use;
}

/** `ownerTimeoutMs` is the timeout that the step or minion around it gives, if it gives one. */
export function compileFanOut(
  written: Written<typeof format.each> | undefined,
  at: Path,
  names: Names,
  ownerTimeoutMs?: number,
): Each | undefined {
  if (!written) return undefined;
  const { context } = names;
  const timeoutMs = durationMs(written.timeout, [...at, "timeout"], context) ?? ownerTimeoutMs;
  const items = value(written.in, [...at, "in"], names);
  if (!items) return undefined;
  const kind = kindOfTemplate(items, context.vars);
  if (kind !== undefined && kind !== "list") {
    const hint = "Write a list, or a ${{ }} that gives one.";
    context.findings.error("wrong_type", [...at, "in"], `each needs a list, but this is ${describeKind(kind)}`, {
      hint,
    });
  }
  return {
    in: items,
    concurrency: written.concurrency ?? DEFAULT_CONCURRENCY,
    timeoutMs: timeoutMs ?? DEFAULT_ITEM_TIMEOUT_MS,
  };
}
