import { closure } from "../common/collections.js";
import { type Call, type Expression, fieldsRead } from "../workflow/index.js";

/** What expressions read once each `let` is followed. */
export function sourcesOf(expressions: readonly Expression[], call?: Call): { names: string[]; variables: string[] } {
  const all = [
    ...closure(expressions, ({ reads }) => [...reads].flatMap((name) => call?.let[name]?.expressions ?? [])),
  ];
  // A bound argument is whatever `with` made it from.
  const bound = all.flatMap(({ ast }) => [...fieldsRead(ast, "args")].flatMap((name) => call?.with[name] ?? []));
  const behind =
    bound.length && call
      ? sourcesOf(
          bound.flatMap((value) => value.expressions),
          { ...call, with: {} },
        )
      : undefined;
  const names = all.flatMap(({ reads }) => [...reads]).filter((name) => !call?.let[name]);
  const variables = all.flatMap(({ ast }) => [...fieldsRead(ast, "vars")]);
  return { names: [...names, ...(behind?.names ?? [])], variables: [...variables, ...(behind?.variables ?? [])] };
}

/** The names of a call's bound arguments that are made from `now`. */
export function boundToTheClock(call: Call): string[] {
  const readsNow = (expressions: readonly Expression[]) =>
    sourcesOf(expressions, { ...call, with: {} }).names.includes("now");
  return Object.entries(call.with).flatMap(([name, { expressions }]) => (readsNow(expressions) ? [name] : []));
}
