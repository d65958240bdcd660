import type { Json } from "../../common/json.js";
import { splitUse } from "../catalog.js";
import { Guards } from "../expressions/guard.js";
import type { Path } from "../findings.js";
import type { WrittenFile } from "../format/file.js";
import type { Claim } from "../model.js";
import { type Context, compileEach, GLOB, refuseKeys, stateName, toolName } from "./context.js";
import { baseNames, plus } from "./names.js";
import { compileOneOrMore, compileSelector } from "./selector.js";
import { condition } from "./values.js";

type WrittenClaim = NonNullable<WrittenFile["prove"]>[number];

const KINDS = ["only_when", "only_in", "only_after", "at_most", "approved"] as const;

export function compileClaim(written: WrittenClaim, at: Path, context: Context): Claim | undefined {
  // A claim is not part of a run, so what it reads is not what the workflow reads.
  const names = plus(baseNames({ ...context, reads: new Set() }), "args");
  const selector = compileSelector(written, at, context);
  const named = selector.calls?.filter(({ isGlob }) => !isGlob) ?? [];
  // A misspelt server would make the claim true of nothing.
  for (const { source, at: sourceAt } of selector.calls ?? []) {
    if (!GLOB.test(splitUse(source).server)) toolName(source, sourceAt, context, true);
  }
  const limit = condition(written.if, [...at, "if"], names);
  const calls = named.map(({ source }) => source);
  const common = { at, written: written as Json, selector, calls, if: limit && new Guards().asking(limit) };
  const [kind, ...others] = KINDS.filter((key) => written[key] !== undefined);
  refuseKeys(written, others, at, context, { reason: `can't go with ${kind}`, hint: "Make it a claim of its own." });
  if (kind !== "only_after") {
    refuseKeys(written, ["not_since"], at, context, {
      reason: "needs only_after",
      hint: "Add only_after: server.tool.",
    });
  }
  switch (kind) {
    case "only_when": {
      const compiled = condition(written.only_when, [...at, kind], names);
      return compiled && { ...common, kind, condition: new Guards().admitting(compiled) };
    }
    case "only_in": {
      const states = compileEach(written.only_in, [...at, kind], (name, nameAt) => stateName(name, nameAt, context));
      return { ...common, kind, states };
    }
    case "only_after": {
      const tool = toolName(written.only_after ?? "", [...at, kind], context);
      const check = (use: string, useAt: Path) => toolName(use, useAt, context);
      return { ...common, kind, tool, notSince: compileOneOrMore(written.not_since, [...at, "not_since"], check) };
    }
    case "at_most":
      return { ...common, kind, count: written.at_most ?? 0 };
    case "approved":
      return { ...common, kind };
    default:
      context.findings.error("missing_key", at, "this claims nothing", { hint: `Add one of ${KINDS.join(", ")}.` });
      return undefined;
  }
}
