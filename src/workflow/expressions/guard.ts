// `within` gives false where it can't tell. That is safe in `require: within(…)`, and would open `require: !within(…)`.
// So a guard is compiled with each such call made strict: it then fails with an `UndecidedError`.
import { type Ast, asCall, bindingOf, mapChildren, parse, walk } from "./ast.js";
import { UndecidedError } from "./errors.js";
import { compileAst, type Expression } from "./expression.js";
import { compileTemplate, isOneExpression, type Template } from "./template.js";

/** The value of a part that can only make the guard stricter. It has none in `part == x`, for example. */
type SafeValue = boolean | undefined;

/** No name in a file has a space in it. */
const STRICT_COPY = " in a guard";

/** Compiles the guards of one call, or those that belong to no call. */
export class Guards {
  /** The call's `let` values, and a strict copy of each that a guard needs one of. */
  readonly lets: Record<string, Template>;
  readonly #examined = new Set<string>();

  constructor(lets: Readonly<Record<string, Template>> = {}) {
    this.lets = Object.assign(Object.create(null), lets);
  }

  /** A condition that admits something. It does not hold where that would rest on what `within` can't tell. */
  admitting({ ast, source }: Expression): Expression {
    return compileAst(this.#tighten(ast, false), source);
  }

  /** A condition that asks for an approval. It holds unless it is false whatever `within` can't tell. */
  asking({ ast, source }: Expression): Expression {
    const strict = compileAst(this.#tighten(ast, true), source);
    if (!mayBeUndecided(strict)) return strict;
    const holds: Expression["holds"] = (scope) => {
      try {
        return strict.holds(scope);
      } catch (error) {
        if (error instanceof UndecidedError) return true;
        throw error;
      }
    };
    return { ...strict, holds, holdsIfUndecided: true };
  }

  #tighten(node: Ast, safe: SafeValue, bound: readonly string[] = []): Ast {
    if (node.op === "id") return bound.includes(node.args) ? node : { ...node, args: this.#nameFor(node.args, safe) };
    const tightened = mapChildren(node, (child, variable) =>
      this.#tighten(child, safeValueOf(child, node, safe), variable === undefined ? bound : [...bound, variable]),
    );
    return asCall(node)?.name === "within" && safe !== false ? { ...tightened, isStrict: true } : tightened;
  }

  /** The name under which a guard reads a `let`. Its other readers, such as `set`, keep the one that was written. */
  #nameFor(name: string, safe: SafeValue): string {
    const source = this.lets[name]?.source;
    if (source === undefined) return name;
    const safeInside = typeof source === "string" && isOneExpression(source) ? safe : undefined;
    const copyName = `${name}${STRICT_COPY}, safe if ${safeInside}`;
    if (!this.#examined.has(copyName)) {
      this.#examined.add(copyName);
      const copy = compileTemplate(source, (text) => compileAst(this.#tighten(parse(text), safeInside), text));
      if (copy.expressions.some(mayBeUndecided)) this.lets[copyName] = copy;
    }
    return copyName in this.lets ? copyName : name;
  }
}

function safeValueOf(child: Ast, parent: Ast, safe: SafeValue): SafeValue {
  if (parent.op === "!_") return safe === undefined ? undefined : !safe;
  if (parent.op === "&&" || parent.op === "||") return safe;
  if (parent.op === "?:") return child === parent.args[0] ? undefined : safe;
  const isQuantifier = parent.op === "rcall" && (parent.args[0] === "all" || parent.args[0] === "exists");
  return isQuantifier && bindingOf(parent)?.body.includes(child) ? safe : undefined;
}

function mayBeUndecided({ ast, reads }: Expression): boolean {
  let found = [...reads].some((name) => name.includes(STRICT_COPY));
  walk(ast, ({ isStrict = false }) => {
    found ||= isStrict;
  });
  return found;
}
