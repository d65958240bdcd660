import type { Identity } from "../../common/identity.js";
import { ownerOf } from "../model/caller.js";
import type { Draft } from "../model/draft.js";
import { sameJson } from "../model/gate.js";
import type { Run } from "../model/run.js";

/** Whether a request from `sender` brings news of the run's owner. Someone who only shares the run brings none. */
export function updatesOwner(run: Run, sender: Identity): boolean {
  const owner = ownerOf(run);
  return owner !== sender && owner.id === sender.id && !run.ended && !sameJson(owner, sender);
}

export function identify(draft: Draft, { identity, actor }: { identity: Identity; actor: string }): void {
  if (!updatesOwner(draft.run, identity)) return;
  draft.update({ owner: identity });
  draft.record("caller_changed", { owner: identity }, actor);
}
