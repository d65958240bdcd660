import { PawlError } from "../../common/errors.js";
import type { Identity } from "../../common/identity.js";
import type { StoredRun } from "../../ledger/index.js";
import { runOf } from "../../runs/index.js";
import { type Approval, isAddressedTo, runPrefixOf, unknownApproval } from "../../states/index.js";
import { describeLostRace } from "../describe/closure.js";
import { findEvent } from "../events.js";
import type { RunRegistry } from "../run-registry.js";
import type { Closure } from "../types.js";
import { closureOf } from "./closures.js";
import type { Item } from "./items.js";

/** An action on one item of a run. */
interface Race {
  readonly stored: StoredRun;
  readonly item: Item;
  /** What the sender tries, such as "denial". */
  readonly attempt: string;
}

export async function refuseIfClosed(registry: RunRegistry, { stored, item, attempt }: Race): Promise<void> {
  if ("run" in item && item.run !== stored.id) {
    throw new PawlError("invalid_input", `That item belongs to the run ${item.run}, and not to ${stored.id}.`);
  }
  const closure = await closureOf(registry, stored, item);
  if (closure) throw new PawlError("refused", describeLostRace(closure, attempt));
}

/** Does `work`, unless the item is closed. Only the gate can settle a close race, so its refusal is explained too. */
export async function whileOpen<Result>(
  registry: RunRegistry,
  race: Race,
  work: () => Promise<Result>,
): Promise<Result> {
  await refuseIfClosed(registry, race);
  try {
    return await work();
  } catch (error) {
    if (isRefusal(error)) await refuseIfClosed(registry, race);
    throw error;
  }
}

/** For an action that names no item: puts before the gate's refusal who came first, if `findClosure` knows. */
export async function explainRefusal(
  error: unknown,
  attempt: string,
  findClosure: () => Promise<Closure | undefined>,
): Promise<never> {
  if (!isRefusal(error)) throw error;
  const closure = await findClosure();
  throw closure ? new PawlError("refused", `${describeLostRace(closure, attempt)} ${error.message}`, error) : error;
}

function isRefusal(error: unknown): error is PawlError {
  return error instanceof PawlError && error.code === "refused";
}

/** The run that has, or once had, this approval. To an `approver`, one that is addressed to others looks like none. */
export async function runOfApproval(registry: RunRegistry, id: string, approver?: Identity): Promise<StoredRun> {
  const idPrefix = runPrefixOf(id);
  const [owner] = idPrefix ? await registry.ledger.listRuns({ idPrefix, limit: 1 }) : [];
  if (!owner) throw unknownApproval(id);
  const stored = await registry.current(owner.id);
  const held = runOf(stored).approvals.find((candidate) => candidate.id === id);
  const approval = held ?? (await forgottenApproval(registry, stored, id));
  if (!approval || (approver && !isAddressedTo(approval, approver))) throw unknownApproval(id);
  return stored;
}

/** A run forgets its oldest closed approvals, and its history does not. */
async function forgottenApproval({ ledger }: RunRegistry, { id: run }: StoredRun, id: string) {
  const asked = await findEvent(ledger, run, {
    types: ["approval_requested"],
    newestFirst: true,
    where: ({ approval }) => approval === id,
  });
  return asked && { by: asked.by as Approval["by"], signers: { from: asked.from, count: asked.count ?? 1 } };
}
