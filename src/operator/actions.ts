import { PawlError } from "../common/errors.js";
import type { Json } from "../common/json.js";
import type { StoredRun } from "../ledger/index.js";
import { pastEventOf, type RunHost, runOf } from "../runs/index.js";
import { type OperatorInput, signaturesLeft, textOf, unknownApproval } from "../states/index.js";
import { editedWorkflowFor } from "./edited-file.js";
import { eventsOf } from "./events.js";
import { findRun } from "./find-run.js";
import { doubtClosure, latestControl } from "./inbox/closures.js";
import type { Item } from "./inbox/items.js";
import { explainRefusal, refuseIfClosed, runOfApproval, whileOpen } from "./inbox/races.js";
import type { RunRegistry } from "./run-registry.js";
import { approvalOf, detailOf, doubtsOf } from "./run-views.js";
import type { Sender } from "./sender.js";
import type { ActionResult, DecisionResult, PendingApproval, RollbackRequest, RunDetail } from "./types.js";

type Input<Type extends OperatorInput["type"]> = OperatorInput & { type: Type };
type Ending = Omit<ActionResult, "run">;

const CONTROLS = {
  freeze: { message: "Frozen.", attempt: "freeze" },
  cancel: { message: "Cancelled.", attempt: "cancellation" },
  unmark: { message: "Unmarked.", attempt: "request" },
};

export async function control(registry: RunRegistry, reference: string, input: Input<keyof typeof CONTROLS>) {
  const { message, attempt } = CONTROLS[input.type];
  const stored = await registry.current(reference);
  const findCancellation = async () => {
    const latest = await latestControl(registry, stored);
    return latest?.outcome === "cancelled" ? latest : undefined;
  };
  await operate(registry, stored, input).catch((error) => explainRefusal(error, attempt, findCancellation));
  return resultOf(registry, stored, { outcome: "success", message });
}

/** With an `item`, it applies only to that freeze or handoff. */
export async function resume(
  registry: RunRegistry,
  reference: string,
  { item, ...request }: Input<"resume"> & { item?: Item },
): Promise<ActionResult> {
  const stored = await registry.current(reference);
  const { transitions, frozen } = runOf(stored);
  const input = { ...request, expected: item && { transitions, frozen: frozen !== undefined } };
  const edited = input.to === undefined ? undefined : await editedWorkflowFor(registry, stored, input.to);
  const work = () =>
    edited ? registry.withHostUnder(edited, stored, (host) => host.operate(input)) : operate(registry, stored, input);
  const attempt = "request";
  if (item) await whileOpen(registry, { stored, item, attempt }, work);
  else if (input.to !== undefined) await work();
  else await work().catch((error) => explainRefusal(error, attempt, () => latestControl(registry, stored)));
  return successOf(registry, stored, edited ? "Resumed, under the edited workflow." : "Resumed.");
}

export async function decide(registry: RunRegistry, input: Input<"decide">): Promise<DecisionResult> {
  const { approval: id, approve, asApprover, identity } = input;
  const stored = await runOfApproval(registry, id, asApprover ? identity : undefined);
  const attempt = approve ? "approval" : "denial";
  const after = await whileOpen(registry, { stored, item: { kind: "approval", id }, attempt }, () =>
    registry.withHost(stored, async (host) => {
      await host.operate(input);
      return host.view.run.approvals.find((approval) => approval.id === id);
    }),
  );
  const tool = runOf(stored).approvals.find((approval) => approval.id === id)?.tool;
  const more = after?.status === "pending" ? ` It waits for ${signaturesLeft(after)} more.` : "";
  const ending: Ending = { outcome: "success", message: `${approve ? "Approved" : "Denied"} ${tool}.${more}` };
  return asApprover ? ending : resultOf(registry, stored, ending);
}

/** A pending approval with nothing masked. It is given out only once the ledger has recorded who asked. */
export async function reveal(registry: RunRegistry, input: Input<"reveal">): Promise<PendingApproval> {
  const { approval: id } = input;
  const stored = await runOfApproval(registry, id);
  return whileOpen(registry, { stored, item: { kind: "approval", id }, attempt: "request" }, () =>
    registry.withHost(stored, async (host) => {
      const approval = (await host.peek()).run.approvals.find((candidate) => candidate.id === id);
      if (!approval) throw unknownApproval(id);
      await host.operate(input);
      return { ...approvalOf(stored, approval), hidden: false };
    }),
  );
}

export async function resolve(
  registry: RunRegistry,
  reference: string,
  input: Input<"resolve">,
): Promise<ActionResult> {
  const stored = await registry.current(reference);
  const doubts = (await doubtsOf(registry, stored)).map(({ id }) => id);
  if (input.write === undefined && doubts.length > 1) {
    throw new PawlError("invalid_input", `${doubts.length} writes of this run are in doubt.`, {
      hint: `Pick one with --write: ${doubts.join(", ")}. \`pawl show\` has their arguments.`,
    });
  }
  const work = () => operate(registry, stored, input);
  const attempt = "answer";
  await (input.write === undefined
    ? work().catch((error) => explainRefusal(error, attempt, () => doubtClosure(registry, stored)))
    : whileOpen(registry, { stored, item: { kind: "doubt", run: stored.id, id: input.write }, attempt }, work));
  return successOf(registry, stored, `Settled as ${input.done ? "done" : "not done"}.`);
}

/** With an `item`, the call is made only while that handoff lasts. */
export async function act(
  registry: RunRegistry,
  reference: string,
  { item, ...call }: { tool: string; arguments: Json; item?: Item } & Sender,
  signal: AbortSignal,
): Promise<ActionResult> {
  const stored = await registry.current(reference);
  const { calls } = await registry.workflow(stored.workflowDigest);
  const looksUp = [...calls.values()].some(
    ({ name, byOperator, lookUps }) => byOperator && name === call.tool && lookUps.length,
  );
  const work = (host: RunHost) => host.call({ ...call, asOperator: true }, { answerWithinMs: Infinity, signal });
  const race = item && { stored, item, attempt: "call" };
  if (race) await refuseIfClosed(registry, race);
  const { reply, before } = await (looksUp ? registry.withToolsOf(stored, work) : registry.withHost(stored, work));
  if (race && reply.outcome === "refused") await refuseIfClosed(registry, race);

  const { outcome, code, approval } = reply;
  if (outcome === "success") return successOf(registry, stored, "Done.");
  if (approval) {
    const hint = `Give it with: pawl approve ${approval}`;
    return resultOf(registry, stored, { outcome, code, message: "It waits for an approval.", hint });
  }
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
    return {
      ...result,
      message: "An undo was sent, but its outcome is not known.",
      hint: "Settle it with `pawl resolve`.",
    };
  }
  if (frozen === null) return result;
  const revived = runOf(stored).ended ? " The run had ended, and is revived, frozen." : "";
  return { ...result, message: frozen + revived };
}

function operate(registry: RunRegistry, stored: StoredRun, input: OperatorInput): Promise<void> {
  return registry.withHost(stored, (host) => host.operate(input));
}

/** For an action that is meant to let the run go on. `before` is the run as the action found it. */
async function successOf(registry: RunRegistry, before: StoredRun, message: string): Promise<ActionResult> {
  const result = await resultOf(registry, before, { outcome: "success", message });
  return { ...result, warning: setbackOf(before, result.run) };
}

function setbackOf(before: StoredRun, { frozen, status, error }: RunDetail): string | undefined {
  if (frozen !== null && frozen !== runOf(before).frozen) return `The run is now frozen: ${frozen}`;
  if (status !== "failed" || before.status === "failed") return undefined;
  return error ? `The run has failed: ${error.message}` : "The run has failed.";
}

async function resultOf(registry: RunRegistry, { id }: StoredRun, ending: Ending): Promise<ActionResult> {
  return { ...ending, run: await detailOf(registry, await findRun(registry.ledger, id)) };
}
