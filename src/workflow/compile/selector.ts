import { splitUse } from "../catalog.js";
import { stopOf } from "../client.js";
import type { Path } from "../findings.js";
import type { Selector, UsePattern } from "../selector.js";
import { type Context, compileEach, GLOB } from "./context.js";
import { compileGlob } from "./offer.js";

type WrittenTools = string | string[] | undefined;

interface WrittenSelector {
  readonly calls?: WrittenTools;
  readonly except?: WrittenTools;
  readonly effect?: Selector["effect"];
}

export function compileSelector(written: WrittenSelector, at: Path, context: Context): Selector {
  const patterns = (key: "calls" | "except") =>
    compileOneOrMore(written[key], [...at, key], (source, sourceAt) => compileUsePattern(source, sourceAt, context));
  const stop = stopOf(context);
  return {
    skipped: [written.calls].flat().includes(stop) ? undefined : stop,
    calls: written.calls === undefined ? undefined : patterns("calls"),
    except: patterns("except"),
    effect: written.effect,
  };
}

/** For a key that takes one text, or a list of them. */
export function compileOneOrMore<Compiled>(
  written: WrittenTools,
  at: Path,
  compile: (written: string, at: Path) => Compiled | undefined,
): Compiled[] {
  if (typeof written !== "string") return compileEach(written, at, compile);
  const compiled = compile(written, at);
  return compiled === undefined ? [] : [compiled];
}

function compileUsePattern(source: string, at: Path, { findings }: Context): UsePattern | undefined {
  if (!/^[^.]+\../.test(source)) {
    const hint = `Write *.${source} for any server, or name the server.`;
    findings.error("invalid_use", at, `"${source}" is not of the form server.tool`, { hint });
    return undefined;
  }
  const { server, tool } = splitUse(source);
  const [matchesServer, matchesTool] = [compileGlob(server), compileGlob(tool)];
  if (matchesServer && matchesTool) return { at, source, isGlob: GLOB.test(source), matchesServer, matchesTool };
  const hint = "List the tools to leave out under except.";
  findings.error("invalid_use", at, "a glob can't start with ! or be this long", { hint });
  return undefined;
}
