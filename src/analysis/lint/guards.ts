import { lineageOf } from "../../states/index.js";
import type { Findings, Path } from "../../workflow/findings.js";
import {
  type Call,
  type Edge,
  type Expression,
  fieldsRead,
  keywordTarget,
  type State,
  stopOf,
  type Workflow,
} from "../../workflow/index.js";
import { callsOf } from "../../workflow/routes.js";
import { canMeet, fails, holds, type Premise } from "./logic.js";
import type { Possible } from "./values.js";

export interface Guard {
  readonly that: Expression;
  readonly at: Path;
}

interface Context {
  readonly workflow: Workflow;
  readonly possible: Possible;
  readonly findings: Findings;
}

/** The conditions that a call must meet, in the order that they are checked. */
export function guardsOf({ when, require, at }: Call): Guard[] {
  const requirements = require.map(({ that, at: place }) => ({ that, at: [...place, "that"] }));
  return when ? [{ that: when, at: [...at, "when"] }, ...requirements] : requirements;
}

/** Reports conditions that are never true and routes that never win. Returns the places of routes that no run takes. */
export function lintGuards(context: Context): Set<Path> {
  const dead: Edge[] = [];
  for (const state of context.workflow.states.values()) {
    for (const [index, { when }] of state.instructions.entries()) {
      if (when) isEverTrue({ that: when, at: [...state.at, "instructions", index, "when"] }, [], context);
    }
    for (const call of callsOf(state)) {
      const isMade = lintCall(call, context);
      for (const edges of [call.onSuccess.goto, call.onFailure?.goto ?? []]) {
        dead.push(...(isMade ? lintList(edges, () => true, context) : edges));
      }
    }
    dead.push(...lintNext(state, context));
    lintKeywords(state, context.findings);
  }
  return new Set(dead.map(({ at }) => at));
}

function lintCall(call: Call, context: Context): boolean {
  const met: Premise[] = [];
  for (const guard of guardsOf(call)) {
    // A stop passes when no tool refuses it, so a plain false is the way to keep the agent at work.
    if (guard.that.source.trim() === "false" && call.use && call.use === stopOf(context.workflow)) return false;
    if (!isEverTrue(guard, met, context)) return false;
    met.push(holds(guard.that));
  }
  const { approval, failedWhen, at } = call;
  if (approval?.when) isEverTrue({ that: approval.when, at: [...at, "approval", "when"] }, met, context);
  if (failedWhen) isEverTrue({ that: failedWhen, at: [...at, "failed_when"] }, [], context);
  return true;
}

function isEverTrue({ that, at }: Guard, before: readonly Premise[], { possible, findings }: Context): boolean {
  if (canMeet([holds(that), ...before], possible)) return true;
  const warn = (message: string, hint: string) => findings.warning("never_true", at, message, { hint });
  if (!canMeet([holds(that)])) {
    warn("this condition is never true", "No values at all can meet it. Check its comparisons, and its && and ||.");
  } else if (canMeet([holds(that)], possible)) {
    warn("this condition is never true together with those before it", "Compare it with this call's when and require.");
  } else {
    const ranges = [...fieldsRead(that.ast, "vars")].flatMap((name) => {
      const values = possible.get(name)?.map((value) => JSON.stringify(value));
      return values ? [`vars.${name} is only ever ${values.join(" or ")}`] : [];
    });
    warn(
      `this condition is never true: ${ranges.join(", and ")}`,
      "Add a set that fits, unless --var gives the value.",
    );
  }
  return false;
}

function lintNext(state: State, context: Context): Edge[] {
  const around = new Set(lineageOf(state).map(({ name }) => name));
  const skipped = state.next.filter(({ target }) => around.has(target));
  for (const { target, at } of skipped) {
    context.findings.warning("shadowed_route", at, `next never leads to "${target}", which is active already`, {
      hint: "To visit a state anew, use the goto of a tool or a step.",
    });
  }
  // An entry is passed over while its target is active, and one with keywords wins only once.
  const alwaysCounts = ({ target, keywords }: Edge) => {
    const destination = context.workflow.states.get(target);
    return !keywords && !(destination && lineageOf(destination).includes(state));
  };
  const others = state.next.filter(({ target }) => !around.has(target));
  return [...skipped, ...lintList(others, alwaysCounts, context)];
}

/** Each entry is compared with this many before it at most, so that a long list takes linear time. */
const MOST_RIVALS = 20;

/** The first match wins, so an entry needs all before it to be false. Returns those that never win. */
function lintList(edges: readonly Edge[], alwaysCounts: (edge: Edge) => boolean, context: Context): Edge[] {
  const rivals: Premise[] = [];
  let hasCatchAll = false;
  return edges.filter((edge) => {
    const { when, at, target } = edge;
    if (when && !isEverTrue({ that: when, at: [...at, "when"] }, [], context)) return true;
    // Variables are left open here: a last resort for a value that nothing sets today is no mistake.
    if (hasCatchAll || !canMeet([...(when ? [holds(when)] : []), ...rivals.slice(-MOST_RIVALS)])) {
      context.findings.warning("shadowed_route", at, `the route to "${target}" is never taken: an earlier one wins`, {
        hint: "The first entry that matches is taken. Put the narrower condition first.",
      });
      return true;
    }
    if (!alwaysCounts(edge)) return false;
    if (when) rivals.push(fails(when));
    else hasCatchAll = true;
    return false;
  });
}

function lintKeywords({ next }: State, findings: Findings): void {
  for (const { keywords = [], at, target } of next) {
    for (const [index, keyword] of keywords.entries()) {
      if (keywordTarget(next, keyword) !== undefined) continue;
      const rival = next.find((edge) => edge.target !== target && keywordTarget([edge], keyword));
      const message = `a goal with "${keyword}" points to both "${target}" and "${rival?.target}", so it routes nowhere`;
      findings.warning("ambiguous_keyword", [...at, "keywords", index], message, {
        hint: "Give each state keywords that do not contain those of another.",
      });
    }
  }
}
