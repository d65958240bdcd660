import type { JsonObject } from "../../common/json.js";
import type { Difference, Listing } from "../catalog.js";
import type { Lock, Workflow } from "../model.js";
import { isAsLocked, lockedDefinitions, usedDefinitions } from "./definitions.js";
import { KIND_NAMES, KINDS, type Kind } from "./kinds.js";

/** A difference with both of its sides. `live` may hold secrets, and text that nobody has reviewed. */
export interface Comparison {
  readonly difference: Difference;
  readonly locked: JsonObject | undefined;
  readonly live: JsonObject | undefined;
}

const CHANGES: Record<Difference["change"], string> = {
  changed: "has changed since it was locked",
  added: "is not in the lock",
  removed: "is in the lock, but its server no longer has it",
  unused: "is in the lock, but the workflow no longer uses it",
};

/** Every way in which what a workflow uses of one server differs from a lock, by kind and name. */
export function compare(workflow: Workflow, lock: Lock, server: string, listing: Listing): Comparison[] {
  return KIND_NAMES.flatMap((kind) => {
    const entries = lockedDefinitions(lock, server, kind);
    const used = usedDefinitions(workflow, server, listing, kind);
    return [...new Set([...entries.keys(), ...used.keys()])].sort().flatMap((name) => {
      const [locked, live] = [entries.get(name), used.get(name)];
      if (locked && live && isAsLocked(workflow, locked, live)) return [];
      const whyAbsent = () => (isInUse(workflow, { server, kind, name }) ? "removed" : "unused");
      const change = live ? (locked ? "changed" : "added") : whyAbsent();
      return [{ difference: { server, kind, name, change } as const, locked, live }];
    });
  });
}

export function describeDifference({ server, kind, name, change }: Difference): string {
  return `the ${KINDS[kind].noun} ${server}.${name} ${CHANGES[change]}`;
}

function isInUse(workflow: Workflow, { server, kind, name }: { server: string; kind: Kind; name: string }): boolean {
  return KINDS[kind].inUse(workflow).some((selection) => selection.server === server && selection.matches(name));
}
