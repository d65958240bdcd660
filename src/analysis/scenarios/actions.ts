import { PawlError } from "../../common/errors.js";
import {
  type Approval,
  brief,
  type Input,
  liveMinions,
  ownerOf,
  type Run,
  type Snapshot,
  sameJson,
} from "../../states/index.js";
import { isClientTool } from "../../workflow/index.js";
import { decisionsOn } from "../decisions.js";
import { minionFinishes } from "../play.js";
import { identityOf } from "../written-caller.js";
import { type Step, toolOf } from "./format.js";

const actor = "scenario";

/** The inputs that a step gives the gate. A step that only waits or only expects gives none. */
export function inputsOf(step: Step, snapshot: Snapshot, id: string): Input[] {
  const { approve, deny } = step;
  const decided = approve ?? deny;
  if (!decided) return [inputOf(step, snapshot, id) ?? []].flat();
  const approval = pendingApproval(snapshot.run, decided);
  if (!step.as) return decisionsOn(approval, !deny, actor);
  return [{ type: "decide", approval: approval.id, approve: !deny, actor, identity: identityOf(step.as) }];
}

function inputOf(step: Step, snapshot: Snapshot, id: string): Input | undefined {
  const { act, caller, freeze, resume, cancel, resolve } = step;
  const tool = toolOf(step);
  if (tool) {
    const minion = step.minion && minionFor(step, snapshot);
    const isNative = isClientTool(snapshot.gate.workflow, tool) || brief(snapshot).clientTools.includes(tool);
    const native = (step.call !== undefined && isNative) || undefined;
    return {
      type: "call",
      id,
      tool,
      arguments: step.arguments ?? {},
      actor,
      asOperator: act !== undefined,
      minion,
      native,
    };
  }
  if (step.minion_ends) {
    const minion = minionFor(step, snapshot);
    if (step.minion_ends === "failed") return { type: "minion_failed", minion, message: "Its model can't be reached." };
    return minionFinishes(minion);
  }
  if (caller) return { type: "identify", actor, identity: { ...ownerOf(snapshot.run), ...caller } };
  if (step.mark) return { type: "tick" };
  if (step.unmark) return { type: "unmark", actor };
  if (freeze) return { type: "freeze", actor };
  if (resume) return { type: "resume", to: resume === true ? undefined : resume, actor };
  if (cancel) return { type: "cancel", actor };
  if (resolve) return { type: "resolve", done: resolve === "done", result: step.result, actor };
  return undefined;
}

function minionFor({ item }: Step, { gate, run }: Snapshot): string {
  const live = liveMinions(gate.workflow, run);
  const found = live.find((minion) => item === undefined || sameJson(minion.item ?? null, item));
  if (found) return found.id;
  if (!live.length) throw new PawlError("refused", "No minion is at work.");
  const hint = `The items at work are ${JSON.stringify(live.map((minion) => minion.item))}.`;
  throw new PawlError("refused", `No minion is at work on ${JSON.stringify(item)}.`, { hint });
}

function pendingApproval({ approvals }: Run, tool: string | true): Approval {
  const pending = approvals.filter(({ status }) => status === "pending");
  const newest = pending.findLast((approval) => tool === true || approval.tool === tool);
  if (newest) return newest;
  const hint = pending.length ? `Pending are: ${pending.map((approval) => approval.tool).join(", ")}.` : undefined;
  throw new PawlError("refused", `No approval${tool === true ? "" : ` of ${tool}`} is pending.`, { hint });
}
