import { Guards } from "../expressions/guard.js";
import type { Path } from "../findings.js";
import type * as format from "../format/rule.js";
import type { Rule } from "../model.js";
import { compileApproval } from "./call.js";
import { type Context, compileEach } from "./context.js";
import { baseNames, plus } from "./names.js";
import { compileRequirements, type Written } from "./parts.js";
import { compileQuota } from "./quota.js";
import { compileOneOrMore, compileSelector } from "./selector.js";

type WrittenRule = Written<typeof format.rule>;

export function compileRules(written: WrittenRule[] | undefined, context: Context): Rule[] {
  const taken = new Set<string>();
  return compileEach(written, ["rules"], (rule, at) => {
    if (rule.name !== undefined) checkName(rule.name, [...at, "name"], taken, context);
    return compileRule(rule, at, context);
  });
}

function compileRule(written: WrittenRule, at: Path, context: Context): Rule {
  const names = plus(baseNames(context), "args");
  return {
    at,
    name: written.name ?? "",
    selector: compileSelector(written, at, context),
    require: compileRequirements(written.require, [...at, "require"], names),
    quota: compileQuota(written.quota, [...at, "quota"], names),
    approval: compileApproval(written.approval, [...at, "approval"], names, new Guards()),
    marks: compileOneOrMore(written.mark, [...at, "mark"], (mark, markAt) => checkMark(mark, markAt, context)),
  };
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
