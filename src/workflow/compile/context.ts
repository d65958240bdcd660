import type { JsonObject } from "../../common/json.js";
import { parseDuration } from "../duration.js";
import type { Findings, Path, Severity } from "../findings.js";
import type { Workflow } from "../model.js";
import { suggest } from "../nearest.js";

/** What the whole file declares, for the part that is being compiled. */
export interface Context {
  readonly findings: Findings;
  readonly vars: JsonObject;
  /** The path of each state. */
  readonly states: ReadonlyMap<string, Path>;
  /** With `local`, when there can be local tools. */
  readonly servers: ReadonlySet<string>;
  readonly builtIn: Workflow["builtIn"];
  readonly models: ReadonlySet<string>;
  /** The marks that rules set. */
  readonly marks: ReadonlySet<string>;
  /** Filled in while compiling: the marks that any expression reads. */
  readonly marksRead: Set<string>;
  /** Filled in while compiling: the names that any expression reads. */
  readonly reads: Set<string>;
}

/** `map` that skips the holes of a pruned list, and the entries that did not compile. */
export function compileEach<Written, Compiled>(
  list: readonly Written[] | undefined,
  at: Path,
  compile: (written: Written, at: Path) => Compiled | undefined,
): Compiled[] {
  return (list ?? []).flatMap((written, index) => compile(written, [...at, index]) ?? []);
}

export function compileEntries<Written, Compiled>(
  record: Readonly<Record<string, Written>> | undefined,
  at: Path,
  compile: (written: Written, at: Path, name: string) => Compiled | undefined,
): [name: string, compiled: Compiled][] {
  return Object.entries(record ?? {}).flatMap(([name, written]): [string, Compiled][] => {
    const compiled = compile(written, [...at, name], name);
    return compiled === undefined ? [] : [[name, compiled]];
  });
}

export function stateName<Name extends string | undefined>(name: Name, at: Path, context: Context): Name {
  if (name !== undefined && !context.states.has(name)) {
    const hint = name.includes("${{")
      ? "A target can't be computed. Use a list of {when, goto}."
      : suggest(name, context.states.keys(), "states");
    context.findings.error("unknown_state", at, `there is no state "${name}"`, { hint });
  }
  return name;
}

export function checkVariable(name: string, at: Path, context: Context, place: { onKey?: true; near?: string }): void {
  if (Object.hasOwn(context.vars, name)) return;
  const hint = `${suggest(name, Object.keys(context.vars), "variables")} Each one is declared under vars.`;
  context.findings.error("unknown_variable", at, `there is no variable "${name}"`, { hint, ...place });
}

export const GLOB = /[*?[{]/;

/** Checks a `server.tool`, whose tool may be a glob only where `mayBeGlob` says so. */
export function toolName(use: string, at: Path, { findings, servers }: Context, mayBeGlob = false): string {
  const [, server, tool = ""] = /^([^.]+)\.(.+)$/.exec(use) ?? [];
  if (server === undefined) {
    const [example = "server"] = servers;
    findings.error("invalid_use", at, `"${use}" is not of the form server.tool`, { hint: `Write ${example}.${use}.` });
  } else if (!servers.has(server)) {
    const hint = server === "local" ? "Name the file that exports it in module." : suggest(server, servers, "servers");
    findings.error("unknown_server", at, `there is no server "${server}"`, { hint });
  } else if (!mayBeGlob && GLOB.test(tool)) {
    findings.error("invalid_use", at, `"${use}" must name one tool`, {
      hint: "Only allow, calls and except take globs.",
    });
  }
  return use;
}

export function durationMs(text: string | undefined, at: Path, context: Context, leastMs = 1): number | undefined {
  if (text === undefined) return undefined;
  const ms = parseDuration(text);
  if (ms !== undefined && ms >= leastMs) return ms;
  context.findings.error("invalid_value", at, `"${text}" is not a duration between 1ms and 100 years`, {
    hint: "Write a number and ms, s, m, h or d, such as 10m.",
    onKey: at.at(-1) === text,
  });
  return undefined;
}

/** Reports those of `keys` that are written where they can have no effect. */
export function refuseKeys<Written extends object>(
  written: Written,
  keys: readonly (keyof Written & string)[],
  at: Path,
  { findings }: Pick<Context, "findings">,
  { reason, hint, severity = "error" }: { reason: string; hint: string; severity?: Severity },
): void {
  for (const key of keys.filter((one) => written[one] !== undefined)) {
    findings[severity]("misplaced_key", [...at, key], `"${key}" ${reason}`, { hint, onKey: true });
  }
}
