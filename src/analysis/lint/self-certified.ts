import { stateOf, writes } from "../../states/index.js";
import { fieldOf } from "../../workflow/expressions/ast.js";
import type { Findings } from "../../workflow/findings.js";
import type { Ast, Call, Catalog, State, Workflow } from "../../workflow/index.js";
import { picks } from "../../workflow/index.js";
import { callsOf, type Route } from "../../workflow/routes.js";
import { sourcesOf } from "../sources.js";
import { Evidence } from "./evidence.js";
import { type Guard, guardsOf } from "./guards.js";
import { canMeet, fails, holds } from "./logic.js";
import { beginningOf, type Routes } from "./paths.js";
import { possibleValues } from "./values.js";

/** Reports a guard before a write that the model can satisfy just by saying so. */
export function lintSelfCertified(workflow: Workflow, catalog: Catalog, routes: Routes, findings: Findings): void {
  const evidence = new Evidence(workflow, routes);
  const atStart = possibleValues(workflow, []);
  const byModel = possibleValues(workflow, evidence.unbacked);

  /** The part of a guard that is the model's own word, if that is all that it rests on. */
  function hearsayIn({ that }: Guard, state: State, call: Call | undefined): string | undefined {
    const { names, variables } = sourcesOf([that], call);
    const claims = evidence.unbacked.filter(
      ({ variable, call: setter }) =>
        variables.includes(variable) && evidence.leadsFreely(stateOf(workflow, setter.state), state),
    );
    if (evidence.readsFact([that], call, new Set(claims.map(({ variable }) => variable)))) return undefined;
    // A guard that starts out open and can only be shut, such as a counter's, vouches for nothing.
    if (!canMeet([fails(that)], atStart) || !canMeet([holds(that)], byModel)) return undefined;
    const [claim] = claims;
    if (claim) return `vars.${claim.variable}, which the model sets through ${setterName(claim.call)}`;
    if (variables.length > 0 || !names.includes("args")) return undefined;
    // A limit on an argument of the write is a real limit. A flag that only has to be true is not.
    const flag = flagIn(that.ast, call);
    return flag && `args.${flag}, which the model sends`;
  }

  const warn = (guard: Guard, write: Call, hearsay: string | undefined) => {
    if (!hearsay) return;
    findings.warning("self_certified", guard.at, `this guards the write ${write.use}, but rests only on ${hearsay}`, {
      hint: "Take the value from a tool's result or a look_up, or ask a person with approval. For a read, add effect: read.",
    });
  };

  const isUnapprovedWrite = (call: Call) =>
    writes(call, catalog) &&
    !call.approval &&
    !workflow.rules.some((rule) => rule.approval && picks(rule.selector, call.use, true));
  for (const write of [...workflow.calls.values()].filter(isUnapprovedWrite)) {
    for (const guard of guardsOf(write)) warn(guard, write, hearsayIn(guard, stateOf(workflow, write.state), write));
  }

  const isBare = (call: Call) =>
    isUnapprovedWrite(call) && !guardsOf(call).some(({ that }) => evidence.readsFact([that], call));
  for (const route of [...routes.values()].flat()) {
    const { from, call, target } = route;
    // To choose a topic is the model's job, and a route behind a check is not the write's only guard.
    if (from.kind === "routing" || (call && evidence.backsCall(call))) continue;
    const write = beginningOf(stateOf(workflow, target)).flatMap(callsOf).find(isBare);
    if (!write || !evidence.leadsFreely(workflow.root, from)) continue;
    for (const guard of guardsOn(route)) warn(guard, write, hearsayIn(guard, from, call));
  }
}

function guardsOn({ when, at, call }: Route): Guard[] {
  return [...(call ? guardsOf(call) : []), ...(when ? [{ that: when, at: [...at, "when"] }] : [])];
}

function setterName({ kind, name, state }: Call): string {
  return kind === "tool" ? name : `${kind === "step" ? "a step" : "the output"} of "${state}"`;
}

/** The argument in a guard that is just `args.NAME` or `args.NAME == true`, also behind a `let`. */
function flagIn(ast: Ast, call: Call | undefined): string | undefined {
  if (ast.op === "==" && ast.args[1].op === "value" && ast.args[1].args === true) return flagIn(ast.args[0], call);
  const named = ast.op === "id" ? call?.let[ast.args]?.expressions[0] : undefined;
  if (named) return flagIn(named.ast, call);
  const read = fieldOf(ast);
  return read?.owner === "args" && !call?.with[read.field] ? read.field : undefined;
}
