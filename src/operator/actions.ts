import { PawlError } from "../common/errors.js";
import type { Json } from "../common/json.js";
import type { StoredRun } from "../ledger/index.js";
import { pastEventOf, type RunHost, runOf } from "../runs/index.js";
import {
  type Approval,
  type OperatorInput,
  runPrefixOf,
  signaturesLeft,
  textOf,
  unknownApproval,
} from "../states/index.js";
import { editedWorkflowFor } from "./edited-file.js";
import { eventsOf } from "./events.js";
import { findRun } from "./find-run.js";
import type { RunRegistry } from "./run-registry.js";
import { approvalOf, detailOf, doubtsOf } from "./run-views.js";
import type { Sender } from "./sender.js";
import type { ActionResult, DecisionResult, PendingApproval, RollbackRequest } from "./types.js";

type Input<Type extends OperatorInput["type"]> = OperatorInput & { type: Type };
type Ending = Omit<ActionResult, "run">;

export async function control(
  registry: RunRegistry,
  reference: string,
  input: Input<"freeze" | "resume" | "cancel" | "unmark">,
) {
  const message = { freeze: "Frozen.", resume: "Resumed.", cancel: "Cancelled.", unmark: "Unmarked." }[input.type];
  const stored = await registry.current(reference);
  const target = input.type === "resume" ? input.to : undefined;
  const edited = target === undefined ? undefined : await editedWorkflowFor(registry, stored, target);
  if (!edited) return operate(registry, stored, input, message);
  await registry.withHostUnder(edited, stored, (host) => host.operate(input));
  return resultOf(registry, stored, { outcome: "success", message: "Resumed, under the edited workflow." });
}

export async function decide(registry: RunRegistry, input: Input<"decide">): Promise<DecisionResult> {
  const { stored, approval } = await findApproval(registry, input);
  const after = await registry.withHost(stored, async (host) => {
    await host.operate(input);
    return host.view.run.approvals.find(({ id }) => id === approval.id);
  });
  const more = after?.status === "pending" ? ` It waits for ${signaturesLeft(after)} more.` : "";
  const ending: Ending = {
    outcome: "success",
    message: `${input.approve ? "Approved" : "Denied"} ${approval.tool}.${more}`,
  };
  return input.asApprover ? ending : resultOf(registry, stored, ending);
}

/** A pending approval with nothing masked. It is given out only once the ledger has recorded who asked. */
export async function reveal(registry: RunRegistry, input: Input<"reveal">): Promise<PendingApproval> {
  const { stored } = await findApproval(registry, input);
  return registry.withHost(stored, async (host) => {
    const approval = (await host.peek()).run.approvals.find(({ id }) => id === input.approval);
    if (!approval) throw await whyGone(registry, stored, input.approval);
    await host.operate(input);
    return { ...approvalOf(stored, approval), hidden: false };
  });
}

async function findApproval(
  registry: RunRegistry,
  { approval: id, asApprover }: { approval: string; asApprover?: boolean },
): Promise<{ stored: StoredRun; approval: Approval }> {
  const idPrefix = runPrefixOf(id);
  const [owner] = idPrefix ? await registry.ledger.listRuns({ idPrefix, limit: 1 }) : [];
  const stored = owner && (await registry.current(owner.id));
  const approval = stored && runOf(stored).approvals.find((candidate) => candidate.id === id);
  if (!stored || !approval) throw asApprover ? unknownApproval(id) : await whyGone(registry, stored, id);
  return { stored, approval };
}

/** A run forgets its oldest closed approvals, and its history does not. */
async function whyGone({ ledger }: RunRegistry, stored: StoredRun | undefined, id: string): Promise<PawlError> {
  const hint = "`pawl approvals` lists the ones that are waiting.";
  const endings = stored ? eventsOf(ledger, stored.id, { types: ["approval_decided", "approval_closed"] }) : [];
  let fate: string | undefined;
  for await (const { data } of endings) {
    if (data.approval === id) fate = String(data.status ?? data.decision);
  }
  return fate ? new PawlError("refused", `Approval ${id} is closed: ${fate}.`, { hint }) : unknownApproval(id);
}

export async function resolve(
  registry: RunRegistry,
  reference: string,
  input: Input<"resolve">,
): Promise<ActionResult> {
  const stored = await registry.current(reference);
  const doubts = doubtsOf(stored).map(({ id }) => id);
  if (input.write === undefined && doubts.length > 1) {
    throw new PawlError("invalid_input", `${doubts.length} writes of this run are in doubt.`, {
      hint: `Pick one with --write: ${doubts.join(", ")}. \`pawl show\` has their arguments.`,
    });
  }
  return operate(registry, stored, input, `Settled as ${input.done ? "done" : "not done"}.`);
}

export async function act(
  registry: RunRegistry,
  reference: string,
  call: { tool: string; arguments: Json } & Sender,
  signal: AbortSignal,
): Promise<ActionResult> {
  const stored = await registry.current(reference);
  const { calls } = await registry.workflow(stored.workflowDigest);
  const looksUp = [...calls.values()].some(
    ({ name, byOperator, lookUps }) => byOperator && name === call.tool && lookUps.length,
  );
  const work = (host: RunHost) => host.call({ ...call, asOperator: true }, { answerWithinMs: Infinity, signal });
  const { reply, before } = await (looksUp ? registry.withToolsOf(stored, work) : registry.withHost(stored, work));

  const { outcome, code, approval } = reply;
  if (outcome === "success") return resultOf(registry, stored, { outcome, message: "Done." });
  if (approval) return resultOf(registry, stored, { outcome, code, message: `It waits for: pawl approve ${approval}` });
  // The reply may quote a variable, and the ledger has the same words masked.
  let message = "The call was not made.";
  for await (const past of eventsOf(registry.ledger, stored.id, { after: before.step, types: ["call"] })) {
    const event = pastEventOf(past);
    if (event.type === "call" && event.actor === call.actor && event.data.code === code)
      message = [event.data.message, event.data.cause && `(${event.data.cause})`].filter(Boolean).join(" ");
  }
  return resultOf(registry, stored, { outcome, code, message });
}

export async function rollBack(
  registry: RunRegistry,
  reference: string,
  request: Required<RollbackRequest> & Sender,
  signal: AbortSignal,
): Promise<ActionResult> {
  const stored = await registry.current(reference);
  const work = (host: RunHost) => host.rollBack({ ...request, askedAt: stored.step }, { signal });
  const { reply } = await (request.writes === "undo"
    ? registry.withToolsOf(stored, work)
    : registry.withHost(stored, work));
  const { outcome, code } = reply;
  const result = await resultOf(registry, stored, { outcome, code, message: textOf(reply.result) });
  if (outcome === "success" || code === "cancelled") return result;
  const { doubts, frozen } = result.run;
  // The reply about a doubt quotes the upstream, unmasked.
  if (doubts.length || code === "in_doubt") {
    return { ...result, message: "An undo was sent, but its outcome is not known. Settle it with `pawl resolve`." };
  }
  if (frozen === null) return result;
  const revived = runOf(stored).ended ? " The run had ended, and is revived, frozen." : "";
  return { ...result, message: frozen + revived };
}

async function operate(
  registry: RunRegistry,
  stored: StoredRun,
  input: OperatorInput,
  message: string,
): Promise<ActionResult> {
  await registry.withHost(stored, (host) => host.operate(input));
  return resultOf(registry, stored, { outcome: "success", message });
}

async function resultOf(registry: RunRegistry, { id }: StoredRun, ending: Ending): Promise<ActionResult> {
  return { ...ending, run: await detailOf(registry, await findRun(registry.ledger, id)) };
}
