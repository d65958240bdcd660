import { type Job, mergeMarks, type Run } from "../../../states/index.js";
import { ACTOR } from "../inputs.js";
import { slotAt, withSlot } from "./minions.js";
import { type Move, NOW, OTHER_WRITE } from "./move.js";

const QUIET = ["deadline", "minion deadline", "minion marked", "expire", "other write"] as const;
const LONG_AGO = NOW - 1000;

/** A move that gives the gate no input. It only alters the run, and the gate sees that with the next one. */
export type QuietMove = Extract<Move, { type: (typeof QUIET)[number] }>;

export function isQuiet(move: Move): move is QuietMove {
  return QUIET.some((type) => type === move.type);
}

export function afterQuietMove(run: Run, move: QuietMove, id: string): Run {
  switch (move.type) {
    case "deadline":
      return withDeadlinePassed(run, move);
    case "minion deadline":
      return withSlot(run, move.seat, { deadline: LONG_AGO });
    case "minion marked":
      return withSlot(run, move.seat, { marks: mergeMarks(slotAt(run, move.seat)?.marks, [move.mark]) });
    case "expire": {
      const approvals = run.approvals.map((one) => (one.call === move.call ? { ...one, expiresAt: LONG_AGO } : one));
      return { ...run, approvals };
    }
    case "other write":
      return { ...run, jobs: [otherWrite(id)] };
  }
}

/** It passes after those that have passed already, so that the timers fire in that order. */
function withDeadlinePassed(run: Run, { state, index }: Move & { type: "deadline" }): Run {
  const passed = run.active.flatMap(({ deadlines }) => deadlines.flatMap(({ at }) => (at <= NOW ? [at] : [])));
  const at = Math.max(LONG_AGO, ...passed) + 1;
  const active = run.active.map((visit) => {
    const deadline = visit.state === state ? visit.deadlines[index] : undefined;
    return deadline ? { ...visit, deadlines: visit.deadlines.with(index, { ...deadline, at }) } : visit;
  });
  return { ...run, active };
}

function otherWrite(id: string): Job {
  return {
    id,
    origin: "caller",
    actor: ACTOR,
    tool: "",
    use: OTHER_WRITE,
    visit: 0,
    given: {},
    writes: true,
    detached: false,
    sends: [{ status: "sent", use: OTHER_WRITE, arguments: {}, named: {}, tries: 1 }],
  };
}
