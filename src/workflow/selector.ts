import { splitUse } from "./catalog.js";
import type { Path } from "./findings.js";

/** The upstream tools that a rule or a claim is about. */
export interface Selector {
  /** Undefined for every tool. */
  readonly calls: readonly UsePattern[] | undefined;
  readonly except: readonly UsePattern[];
  /** A client's `stop`, unless `calls` has it by name. No glob picks it. */
  readonly skipped?: string;
  readonly effect: "read" | "write" | undefined;
}

/** A `server.tool` in which either part may be a glob. */
export interface UsePattern {
  readonly at: Path;
  readonly source: string;
  readonly isGlob: boolean;
  matchesServer(server: string): boolean;
  matchesTool(tool: string): boolean;
}

export function matchesUse(pattern: UsePattern, use: string): boolean {
  const { server, tool } = splitUse(use);
  return pattern.matchesServer(server) && pattern.matchesTool(tool);
}

/** Whether a call is picked. Where `writes` is not known, it says whether the call may be. */
export function picks(
  { calls, except, skipped, effect }: Selector,
  use: string | undefined,
  writes?: boolean,
): boolean {
  if (use === undefined || use === skipped) return false;
  if (effect !== undefined && writes !== undefined && writes !== (effect === "write")) return false;
  const matches = (pattern: UsePattern) => matchesUse(pattern, use);
  return (calls?.some(matches) ?? true) && !except.some(matches);
}

type OfServers = readonly { readonly server: string }[];

/** The reads by which a client reaches a state's resources and prompts, as a selector sees them. */
export function relayedUses({ resources, prompts }: Record<"resources" | "prompts", OfServers>): string[] {
  const usesOf = (entries: OfServers, method: string) =>
    entries.flatMap(({ server }) => [`${server}.${method}`, `${server}.completion/complete`]);
  return [...new Set([...usesOf(resources, "resources/read"), ...usesOf(prompts, "prompts/get")])];
}
