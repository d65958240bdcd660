import { closure } from "../../common/collections.js";
import type { JsonObject } from "../../common/json.js";
import { compileTemplate } from "../expressions/index.js";
import type { Path } from "../findings.js";
import type { Context } from "./context.js";
import { BUILT_IN_NAMES, type CallNames } from "./names.js";

/** Checks the names that a tool declares for itself, and works out what each `let` needs. */
export function declareNames(lets: JsonObject, lookUps: readonly string[], at: Path, context: Context): CallNames {
  const report = (code: string, key: string, name: string, message: string, hint: string) =>
    context.findings.error(code, [...at, key, name], message, { hint, onKey: true });

  for (const [key, names] of Object.entries({ let: Object.keys(lets), look_up: lookUps })) {
    for (const name of names) {
      if (BUILT_IN_NAMES.has(name) || (key === "let" && lookUps.includes(name))) {
        report("shadowed_name", key, name, `"${name}" already has a meaning here`, "Choose another name.");
      } else if (!readsOf(`\${{ ${name} }}`).includes(name)) {
        const hint = "Use letters, digits and _, and no word that CEL reserves.";
        report("invalid_name", key, name, `an expression can't refer to "${name}"`, hint);
      }
    }
  }

  const direct = new Map(Object.entries(lets).map(([name, written]) => [name, readsOf(written)]));
  for (const name of BUILT_IN_NAMES) direct.delete(name);
  const needs = new Map<string, Set<string>>();
  for (const [name, reads] of direct) {
    const reached = closure(reads, (read) => direct.get(read) ?? []);
    if (reached.has(name)) report("let_cycle", "let", name, `"${name}" depends on itself`, "Break the circle of lets.");
    needs.set(name, new Set([...reached].filter((read) => !direct.has(read))));
  }
  return { lets: needs, lookUps: new Set(lookUps), argumentReads: [] };
}

/** A value that does not compile reads nothing; it is reported where it is compiled for good. */
function readsOf(written: JsonObject[string]): string[] {
  try {
    return compileTemplate(written).expressions.flatMap(({ reads }) => [...reads]);
  } catch {
    return [];
  }
}
