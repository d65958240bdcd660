import { decisionsOn } from "../../decisions.js";
import type { Move } from "../explore/move.js";
import { ACTOR, refusedCall } from "../inputs.js";
import type { Stage } from "./stage.js";

/** Makes a move that needs no values: a person acts, time passes, or a process dies. */
export function letHappen(stage: Stage, move: Move, id: string): void {
  const { active, approvals } = stage.run;
  const approval = "call" in move ? approvals.findLast(({ call }) => call === move.call) : undefined;
  if (move.type === "decide" && approval) {
    const words = `A person ${move.approve ? "approves" : "denies"} ${approval.tool}.`;
    for (const input of decisionsOn(approval, move.approve, ACTOR).slice(0, 1)) stage.give(input, words);
  } else if (move.type === "expire" && approval) {
    stage.passTime(approval.expiresAt, `The approval of ${approval.tool} expires.`);
  } else if (move.type === "deadline") {
    const deadline = active.find(({ state }) => state === move.state)?.deadlines[move.index];
    stage.passTime(deadline?.at ?? 0, `A deadline of ${move.state} passes.`);
  } else if (move.type === "refused call") {
    stage.give(refusedCall(id), "The model makes a call that is refused.");
  } else if (move.type === "tick") {
    stage.give({ type: "tick" });
  } else if (move.type === "crash") {
    stage.give({ type: "orphaned" }, "The process dies, and another takes the run over.");
  } else if (move.type === "freeze" || move.type === "resume") {
    stage.give({ type: move.type, actor: ACTOR }, `An operator ${move.type}s the run.`);
  }
}
