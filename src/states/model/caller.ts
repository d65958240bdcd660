import { type Caller, type Identity, LOCAL } from "../../common/identity.js";
import type { Run } from "./run.js";

/** How an event names its caller. */
export type CallerName = { readonly id: string; readonly name?: string };

export function ownerOf({ owner = LOCAL }: Pick<Run, "owner">): Identity {
  return owner;
}

/** What expressions read as `caller`. */
export function callerOf(run: Pick<Run, "owner">): Caller {
  const { id, name, groups, claims } = ownerOf(run);
  return { id, name, groups, claims };
}

export function nameOf({ id, name }: Identity): CallerName {
  return name === null ? { id } : { id, name };
}
