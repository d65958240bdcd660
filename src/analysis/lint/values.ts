import { distinct } from "../../common/collections.js";
import type { Json, JsonObject } from "../../common/json.js";
import { attempt } from "../../states/index.js";
import { readsWhole } from "../../workflow/expressions/ast.js";
import { compileAst } from "../../workflow/expressions/expression.js";
import { isOneExpression } from "../../workflow/expressions/template.js";
import {
  type Ast,
  type Call,
  EvaluationError,
  fieldsRead,
  freeNames,
  type Template,
  variablesFromEnvironment,
  type Workflow,
} from "../../workflow/index.js";

/** Every value that a variable can ever have. One that is missing here can have any. */
export type Possible = ReadonlyMap<string, readonly Json[]>;

export interface Assignment {
  readonly call: Call;
  readonly variable: string;
  readonly value: Template;
}

/** A variable with more values than this, such as a counter, is taken to have any. */
const MOST_VALUES = 32;
const LONGEST_VALUE = 1000;

export function assignmentsOf({ calls }: Workflow): Assignment[] {
  return [...calls.values()].flatMap((call) =>
    [call.onSuccess.set, call.onFailure?.set ?? {}].flatMap((set) =>
      Object.entries(set).map(([variable, value]) => ({ call, variable, value })),
    ),
  );
}

/** The values that these assignments can bring about, in any order and any number of times. */
export function possibleValues(workflow: Workflow, assignments: readonly Assignment[]): Possible {
  const possible = new Map(Object.entries(workflow.vars).map(([name, value]) => [name, [value]]));
  for (const name of variablesFromEnvironment(workflow)) possible.delete(name);

  for (let hasGrown = true; hasGrown; ) {
    hasGrown = false;
    for (const { variable, value } of assignments) {
      const known = possible.get(variable);
      if (!known) continue;
      const more = valuesOf(value, possible);
      const all = more && distinct([...known, ...more]);
      if (all?.length === known.length) continue;
      if (all && all.length <= MOST_VALUES) possible.set(variable, all);
      else possible.delete(variable);
      hasGrown = true;
    }
  }
  return possible;
}

function valuesOf({ source, isConstant, expressions: [only] }: Template, possible: Possible): Json[] | undefined {
  if (isConstant) return [source];
  if (!only || typeof source !== "string" || !isOneExpression(source)) return undefined;
  // A list or a text that is built from itself could double in every round.
  const values = outcomesOf(only.ast, only.source, possible);
  return values?.every((value) => JSON.stringify(value).length <= LONGEST_VALUE) ? values : undefined;
}

/** What an expression can evaluate to, or undefined when that is not known. */
function outcomesOf(ast: Ast, source: string, possible: Possible): Json[] | undefined {
  if (ast.op === "?:") {
    const [yes, no] = [outcomesOf(ast.args[1], source, possible), outcomesOf(ast.args[2], source, possible)];
    return yes && no && [...yes, ...no];
  }
  if (readsWhole(ast, "vars") || [...freeNames(ast)].some((name) => name !== "vars")) return undefined;
  let worlds: JsonObject[] = [{}];
  for (const name of fieldsRead(ast, "vars")) {
    const values = possible.get(name);
    if (!values || worlds.length * values.length > MOST_VALUES) return undefined;
    worlds = worlds.flatMap((world) => values.map((value) => ({ ...world, [name]: value })));
  }
  const { evaluate } = compileAst(ast, source);
  return worlds.flatMap((vars) => {
    const value = attempt(() => evaluate({ vars }));
    return value instanceof EvaluationError ? [] : [value];
  });
}
