import { compileExpression } from "../expressions/index.js";
import { describeKind } from "../expressions/values.js";
import type { Path } from "../findings.js";
import type * as format from "../format/rule.js";
import type { Quota } from "../model.js";
import { durationMs } from "./context.js";
import { kindOfTemplate } from "./kinds.js";
import type { Names } from "./names.js";
import type { Written } from "./parts.js";
import { prose, value } from "./values.js";

export function compileQuota(written: Written<typeof format.quota> | undefined, at: Path, names: Names) {
  if (!written) return undefined;
  const { context } = names;
  const { max = 0 } = written;
  const amount = value(written.amount, [...at, "amount"], names);
  const kind = amount && kindOfTemplate(amount, context.vars);
  if (kind !== undefined && kind !== "number") {
    const message = `an amount must be a number, but this is ${describeKind(kind)}`;
    context.findings.error("wrong_type", [...at, "amount"], message, {
      hint: "Write a number, or one ${{ }} that gives one. double() turns a text into a number.",
    });
  }
  return {
    at,
    per: value(written.per, [...at, "per"], names),
    amount,
    max,
    withinMs: durationMs(written.within, [...at, "within"], context),
    else: prose(written.else, [...at, "else"], names),
    isNotNegative: compileExpression("amount >= 0"),
    isAtMostMax: compileExpression(`amount <= ${max.toExponential()}`),
  } satisfies Quota;
}
