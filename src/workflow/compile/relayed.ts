import { splitUse } from "../catalog.js";
import type { Path } from "../findings.js";
import type { WrittenState } from "../format/state.js";
import type { Allow } from "../model.js";
import { suggest } from "../nearest.js";
import { ResourcePattern } from "../resources/index.js";
import { type Context, compileEach, GLOB, toolName } from "./context.js";
import { compileAllow } from "./offer.js";

const LONGEST_PATTERN = 1000;

export function compileResources(written: WrittenState["resources"], at: Path, context: Context): ResourcePattern[] {
  const { findings } = context;
  return Object.entries(written ?? {}).flatMap(([server, patterns]) => {
    const servers = [...context.servers].filter((name) => name !== "local");
    if (!servers.includes(server)) {
      const details = { hint: suggest(server, servers, "servers"), onKey: true };
      findings.error("unknown_server", [...at, server], `there is no server "${server}"`, details);
    }
    return compileEach(patterns, [...at, server], (pattern, patternAt) => {
      const refuse = (message: string, hint: string) => findings.error("invalid_pattern", patternAt, message, { hint });
      if (pattern.startsWith("!") || pattern.length > LONGEST_PATTERN) {
        refuse(
          "a pattern can't start with ! or be this long",
          "List what is allowed. Whatever is not listed is denied.",
        );
        return undefined;
      }
      const compiled = new ResourcePattern(server, pattern, patternAt);
      if (/[{}]/.test(pattern)) {
        refuse("a pattern has no braces", "Write * for a template's variable, and one pattern for each choice.");
      } else if (!compiled.matches(pattern.replace(/\*+/g, "x"))) {
        refuse(`no URI can match ${pattern}`, "Beside a wildcard, write the path without . and .. segments.");
      }
      return compiled;
    });
  });
}

/** A prompt is named as a tool is under `allow`, but no name is reserved. */
export function compilePrompts(written: WrittenState["prompts"], at: Path, context: Context): Allow[] {
  return compileEach(written, at, (name, nameAt) => {
    if (name.startsWith("local.")) {
      context.findings.error("invalid_use", nameAt, "the module has no prompts", { hint: "Name a server's prompt." });
      return undefined;
    }
    if (!/^[^.]+\../.test(name)) {
      const [example = "server"] = context.servers;
      const hint = `Write ${example}.${name}.`;
      context.findings.error("invalid_use", nameAt, `"${name}" is not of the form server.prompt`, { hint });
      return undefined;
    }
    if (GLOB.test(name)) return compileAllow(name, nameAt, context);
    const { server, tool: pattern } = splitUse(toolName(name, nameAt, context));
    return { at: nameAt, server, pattern, isGlob: false, matches: (prompt: string) => prompt === pattern };
  });
}

/** What any state takes from a server besides its tools. */
export function relayedKinds(written: WrittenState, server: string): ("resources" | "prompts")[] {
  const nested = Object.values({ ...written.states, ...written.regions });
  return [
    ...(Object.hasOwn(written.resources ?? {}, server) ? (["resources"] as const) : []),
    ...(written.prompts?.some((name) => name.startsWith(`${server}.`)) ? (["prompts"] as const) : []),
    ...nested.flatMap((state) => relayedKinds(state, server)),
  ];
}
