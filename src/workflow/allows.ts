import { splitUse } from "./catalog.js";
import type { Allow, State, Workflow } from "./model.js";

/** Whether an entry of `allow` offers this tool of its server. A glob skips a guarded tool, or it would bypass the guard. */
export function takesIn({ guarded }: Workflow, { server, isGlob, matches }: Allow, tool: string): boolean {
  return matches(tool) && !(isGlob && guarded.has(`${server}.${tool}`));
}

/** The tools that an entry offers. A glob picks from those that are `listed`, and a plain name stands even if it is not. */
export function allowedNames(workflow: Workflow, allow: Allow, listed: Iterable<string> = []): string[] {
  return allow.isGlob ? [...listed].filter((tool) => takesIn(workflow, allow, tool)) : [allow.pattern];
}

/** Whether a state's `allow` offers this `server.tool`, if the server has it. */
export function passesThrough(workflow: Workflow, state: State, use: string): boolean {
  const { server, tool } = splitUse(use);
  return state.allow.some((allow) => allow.server === server && takesIn(workflow, allow, tool));
}
