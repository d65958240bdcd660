import { decisionsOn } from "../../decisions.js";
import type { Move } from "../explore/move.js";
import { ACTOR, refusedCall } from "../inputs.js";
import type { ConcreteRun } from "./concrete-run.js";

/** Makes a move that needs no values: a person acts, time passes, or a process dies. */
export function makePlainMove(concrete: ConcreteRun, move: Move, id: string): void {
  const { active, approvals } = concrete.run;
  const approval = "call" in move ? approvals.findLast(({ call }) => call === move.call) : undefined;
  if (move.type === "decide" && approval) {
    const words = `A person ${move.approve ? "approves" : "denies"} ${approval.tool}.`;
    for (const input of decisionsOn(approval, move.approve, ACTOR).slice(0, 1)) concrete.give(input, words);
  } else if (move.type === "expire" && approval) {
    concrete.passTime(approval.expiresAt, `The approval of ${approval.tool} expires.`);
  } else if (move.type === "deadline") {
    const deadline = active.find(({ state }) => state === move.state)?.deadlines[move.index];
    concrete.passTime(deadline?.at ?? 0, `A deadline of ${move.state} passes.`);
  } else if (move.type === "refused call") {
    concrete.give(refusedCall(id), "The model makes a call that is refused.");
  } else if (move.type === "tick") {
    concrete.give({ type: "tick" });
  } else if (move.type === "crash") {
    concrete.give({ type: "orphaned" }, "The process dies, and another takes the run over.");
  } else if (move.type === "freeze" || move.type === "resume") {
    concrete.give({ type: move.type, actor: ACTOR }, `An operator ${move.type}s the run.`);
  }
}
