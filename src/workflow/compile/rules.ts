import { Guards } from "../expressions/guard.js";
import type { Path } from "../findings.js";
import type * as format from "../format/rule.js";
import type { Rule, Workflow } from "../model.js";
import { compileApproval } from "./call.js";
import { type Context, compileEach } from "./context.js";
import { baseNames, plus } from "./names.js";
import { compileRequirements, type Written } from "./parts.js";
import { compileQuota } from "./quota.js";
import { compileOneOrMore, compileSelector } from "./selector.js";

type WrittenRule = Written<typeof format.rule>;

export function compileRules(
  written: WrittenRule[] | undefined,
  context: Context,
): Pick<Workflow, "rules" | "observedRules"> {
  const taken = new Set<string>();
  const parts = compileEach(written, ["rules"], (rule, at) => {
    if (rule.name !== undefined) checkName(rule.name, [...at, "name"], taken, context);
    return compileRule(rule, at, context);
  });
  return {
    rules: parts.flatMap(({ enforced }) => enforced ?? []),
    observedRules: parts.flatMap(({ observed }) => observed ?? []),
  };
}

function compileRule(written: WrittenRule, at: Path, context: Context): { enforced?: Rule; observed?: Rule } {
  const names = plus(baseNames(context), "args");
  // In a rule that is observed whole, its entries stay one list in their order.
  const entries = written.observe
    ? written.require?.map((entry) => entry && { ...entry, observe: false })
    : written.require;
  const { require, observed } = compileRequirements(entries, [...at, "require"], names);
  const rule: Rule = {
    at,
    name: written.name ?? "",
    selector: compileSelector(written, at, context),
    require,
    quota: compileQuota(written.quota, [...at, "quota"], names),
    approval: compileApproval(written.approval, [...at, "approval"], names, new Guards()),
    marks: compileOneOrMore(written.mark, [...at, "mark"], (mark, markAt) => checkMark(mark, markAt, context)),
  };
  if (written.observe) return { observed: rule };
  if (!observed.length) return { enforced: rule };
  return { enforced: rule, observed: { at, name: rule.name, selector: rule.selector, require: observed, marks: [] } };
}

/** The marks that the file's rules set. */
export function declareMarks(written: WrittenRule[] | undefined): Set<string> {
  return new Set((written ?? []).flatMap(({ mark }) => mark ?? []));
}

function checkMark(mark: string, at: Path, { findings }: Context): string {
  if (!/^[A-Za-z]\w*$/.test(mark)) {
    const hint = "Start with a letter, and use only letters, digits and _.";
    findings.error("invalid_name", at, `an expression can't refer to the mark "${mark}"`, { hint });
  }
  return mark;
}

/** A name has no dot, so that it can't be taken for the path by which any other refusal is recorded. */
function checkName(name: string, at: Path, taken: Set<string>, { findings }: Context): void {
  if (!/^[\p{L}\p{N}_][\p{L}\p{M}\p{N}_ -]{0,99}$/u.test(name)) {
    const hint = "Use at most 100 letters, digits, spaces, _ and -.";
    findings.error("invalid_name", at, `a rule can't be called "${name}"`, { hint });
  } else if (taken.has(name)) {
    const hint = "Give each a name of its own, since refusals are recorded under it.";
    findings.error("duplicate_rule", at, `there are two rules called "${name}"`, { hint });
  }
  taken.add(name);
}
