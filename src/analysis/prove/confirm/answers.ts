import type { Json } from "../../../common/json.js";
import type { Move } from "../explore/move.js";
import { answerFor, resolution } from "../inputs.js";
import type { ConcreteRun } from "./concrete-run.js";
import { show, tellEnding } from "./story.js";

/** Ends a send as the explored run did: by its tool's answer, or by an operator's word. */
export function giveAnswer(concrete: ConcreteRun, move: Move & { type: "answer" | "resolve" }, value: Json): void {
  const { job } = concrete.counterpart(move.job) ?? {};
  const { index } = move;
  if (!job?.use) return;
  const ending = move.type === "answer" ? move.ending : move.done ? "success" : "error";
  const answer = answerFor(ending, ending === "success" || ending === "error" ? JSON.stringify(value) : "No answer.");
  if (move.type === "resolve") {
    const found = move.done ? `was carried out, with the result ${show(value)}` : "did not happen";
    concrete.give(resolution(job, index, move.done, value), `An operator finds that ${job.use} ${found}.`);
  } else {
    concrete.give({ type: "answer", job, index, answer }, tellEnding(job.use, ending, value));
  }

  // The last explored item stands for the rest of its batch.
  if (index + 1 !== move.job.sends?.length) return;
  for (let spare = index + 1; spare < (job.sends?.length ?? 0); spare++) {
    const current = concrete.run.jobs.find(({ id }) => id === job.id);
    if (current?.sends?.[index]?.status !== "done") return;
    if (current.sends[spare]?.status === "sent")
      concrete.give({ type: "answer", job: current, index: spare, answer }, tellEnding(job.use, ending, value));
  }
}
