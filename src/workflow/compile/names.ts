import { type Ast, fieldsRead, walk } from "../expressions/ast.js";
import type { Expression } from "../expressions/index.js";
import type { Path } from "../findings.js";
import { suggest } from "../nearest.js";
import { type Context, checkVariable, stateName } from "./context.js";

/** What an expression may read at one place in the file. */
export interface Names {
  readonly context: Context;
  readonly inScope: ReadonlySet<string>;
  /** Within a tool or a step. */
  readonly call?: CallNames;
}

export interface CallNames {
  /** For each `let`, the names that it needs, directly or through another `let`. */
  readonly lets: ReadonlyMap<string, ReadonlySet<string>>;
  readonly lookUps: ReadonlySet<string>;
  /** Filled in while compiling. */
  readonly argumentReads: { name: string; at: Path }[];
}

const EVERYWHERE = ["vars", "goal", "active", "now", "error"];
/** Also everywhere, unless a `let` or a look-up has the name, as it may in a file that is older than the name. */
const SHADOWABLE = ["caller", "marks"];

const FIELDS = { error: ["code", "message"], caller: ["id", "name", "groups", "claims"] };

const WHERE = new Map([
  ["args", "args exists once a call is made, so not in when or description. Put a rule about arguments in require."],
  ["result", "result exists after a call with use: in failed_when, set, goto, show, on_failure and undo."],
  ["item", "item exists under each, in the parts that are evaluated once for every item."],
]);

export const BUILT_IN_NAMES: ReadonlySet<string> = new Set([...EVERYWHERE, ...WHERE.keys()]);

export function baseNames(context: Context): Names {
  return { context, inScope: new Set([...EVERYWHERE, ...SHADOWABLE]) };
}

/** Whether this is a built-in name that an older file may use as plain text, as in `marks.csv`. */
export function isShadowableBuiltIn(name: string, { call }: Names): boolean {
  return SHADOWABLE.includes(name) && !call?.lets.has(name) && !call?.lookUps.has(name);
}

export function plus(names: Names, ...more: readonly (string | false | undefined)[]): Names {
  return { ...names, inScope: new Set([...names.inScope, ...more.filter((name) => typeof name === "string")]) };
}

/** Reports each name, variable and state that an expression mentions and that does not exist where it stands. */
export function checkNames({ ast, reads }: Expression, at: Path, names: Names): void {
  const { context, call } = names;
  const isOwn = (name: string) => call?.lets.has(name) || call?.lookUps.has(name);
  for (const name of reads) {
    if (!isOwn(name)) context.reads.add(name);
    checkInScope(name, at, names);
  }
  for (const name of fieldsRead(ast, "vars")) checkVariable(name, at, context, { near: `vars.${name}` });
  for (const name of statesNamed(ast)) stateName(name, at, context);
  if (names.inScope.has("args")) for (const name of fieldsRead(ast, "args")) call?.argumentReads.push({ name, at });
  if (!isOwn("marks")) for (const mark of fieldsRead(ast, "marks")) checkMarkRead(mark, at, context);
  for (const [name, fields] of Object.entries(FIELDS)) {
    if (isOwn(name)) continue;
    for (const field of [...fieldsRead(ast, name)].filter((read) => !fields.includes(read))) {
      const hint = suggest(field, fields, "fields");
      context.findings.error("unknown_name", at, `${name} has no field "${field}"`, { hint, near: `${name}.${field}` });
    }
  }
}

/** Only a warning, since a rule of another workflow may set the mark in the same conversation. */
function checkMarkRead(mark: string, at: Path, { findings, marks, marksRead }: Context): void {
  marksRead.add(mark);
  if (marks.has(mark)) return;
  const details = { hint: suggest(mark, marks, "marks"), near: `marks.${mark}` };
  findings.warning("unknown_mark", at, `no rule sets the mark "${mark}"`, details);
}

function checkInScope(name: string, at: Path, { context, inScope, call }: Names): void {
  const whereIs = (absent: string) => {
    if (call?.lookUps.has(absent))
      return "Look-ups are made in order, after when and with, and under each once per item.";
    return WHERE.get(absent);
  };
  const report = (code: string, message: string, hint?: string) =>
    context.findings.error(code, at, message, { hint, near: name });

  if (inScope.has(name)) {
    const missing = [...(call?.lets.get(name) ?? [])].find((need) => !inScope.has(need) && whereIs(need));
    if (missing) report("not_in_scope", `"${name}" needs ${missing}, which has no value here`, whereIs(missing));
  } else if (whereIs(name)) {
    report("not_in_scope", `${name} has no value here`, whereIs(name));
  } else {
    const isVariable = Object.hasOwn(context.vars, name);
    const hint = isVariable ? `Write vars.${name}.` : `${suggest(name, inScope, "names here")} A text needs quotes.`;
    report("unknown_name", `unknown name "${name}"`, hint);
  }
}

/** The literals in `"a" in active`, `active == ["a"]`, `active[0] == "a"` and `active.exists(s, s == "a")`. */
function statesNamed(ast: Ast): string[] {
  const found: string[] = [];
  const collect = (node: Ast, isState: (side: Ast) => boolean) => {
    if (node.op !== "in" && node.op !== "==" && node.op !== "!=") return;
    if (!node.args.some(isState)) return;
    for (const literal of node.args.flatMap((side) => (side.op === "list" ? side.args : [side]))) {
      if (literal.op === "value" && typeof literal.args === "string") found.push(literal.args);
    }
  };
  walk(ast, (node, isFree) => {
    if (!isFree("active")) return;
    const isActive = (side: Ast) => side.op === "id" && side.args === "active";
    collect(node, (side) => isActive(side.op === "[]" ? side.args[0] : side));
    if (node.op !== "rcall" || !isActive(node.args[1])) return;
    const [variable, body] = node.args[2];
    if (body) walk(body, (inner) => collect(inner, (side) => side.op === "id" && side.args === variable?.args));
  });
  return found;
}
