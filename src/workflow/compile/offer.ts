import picomatch from "picomatch";
import { splitUse } from "../catalog.js";
import { stopOf } from "../client.js";
import type { Findings, Path } from "../findings.js";
import type { Allow } from "../model.js";
import { type Context, GLOB, toolName } from "./context.js";

/** Clients put their own prefix before a name, and many stop at 64 characters in all. */
const LONGEST_SAFE_NAME = 40;
const LONGEST_GLOB = 1000;
const RESERVED_PREFIX = "pawl_";

export function checkOfferedName(name: string, at: Path, findings: Findings): void {
  if (name.startsWith(RESERVED_PREFIX)) {
    const hint = "Names that start with pawl_ belong to the built-in tools.";
    findings.error("reserved_name", at, `a tool can't be called "${name}"`, { hint, onKey: true });
  } else if (!/^[\w-]{1,64}$/.test(name)) {
    const hint = "Use at most 64 letters, digits, _ and -. The upstream's tool goes in use.";
    findings.error("invalid_name", at, `clients refuse a tool called "${name}"`, { hint, onKey: true });
  } else if (name.length > LONGEST_SAFE_NAME) {
    const hint = `Stay within ${LONGEST_SAFE_NAME} characters.`;
    findings.warning("long_name", at, `"${name}" is too long for some clients`, { hint, onKey: true });
  }
}

export function compileAllow(written: string, at: Path, context: Context): Allow {
  const { server, tool: pattern } = splitUse(toolName(written, at, context, true));
  const isGlob = GLOB.test(pattern);
  if (pattern.startsWith(RESERVED_PREFIX)) checkOfferedName(pattern, at, context.findings);
  const isMatch = compileGlob(pattern);
  if (!isMatch) {
    const hint = "List what is allowed. Whatever is not listed is denied.";
    context.findings.error("invalid_use", at, "a glob can't start with ! or be this long", { hint });
  }
  const skipped = isGlob ? stopOf(context) : undefined;
  const matches = (tool: string) =>
    !tool.startsWith(RESERVED_PREFIX) && `${server}.${tool}` !== skipped && (isMatch?.(tool) ?? false);
  return { at, server, pattern, isGlob, matches };
}

/** The test for a name or a glob of names. Undefined for a pattern that is negated or too long. */
export function compileGlob(pattern: string): ((name: string) => boolean) | undefined {
  if (pattern.startsWith("!") || pattern.length > LONGEST_GLOB) return undefined;
  if (!GLOB.test(pattern)) return (name) => name === pattern;
  if (pattern === "*") return () => true;
  // A tool's name is not a path, so * also takes in dots and slashes.
  const isMatch = picomatch(pattern, { bash: true, dot: true, noextglob: true, windows: false });
  return (name) => isMatch(name);
}
