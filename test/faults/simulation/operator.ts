import { unansweredWrites } from "../../../src/states/index.js";
import { someServer, withRun } from "./clients.js";
import { writeId } from "./history.js";
import { Process } from "./process.js";
import type { World } from "./world.js";

const actor = "operator";

/** A person who decides approvals, meddles now and then, and settles doubts by asking the upstream what happened. */
export async function operator(world: World, isNeeded: () => boolean) {
  const { random, scheduler, history } = world;
  // After a rollback, a minion rightly knows of no earlier write.
  const mayRollBack = world.versions[0].name !== "minions";
  let desk = new Process(world, "operator");
  while (isNeeded()) {
    await scheduler.sleep(random.between(200, 4000));
    for (const id of history.runs.keys()) {
      if (desk.isOver) desk = new Process(world, "operator");
      const { name, run, step } = history.runs.get(id);
      // The daemon's operator API acts inside a server, and a command without a daemon in a process with no tools.
      const process = random.chance(0.7) ? desk : someServer(world);
      const input = chooseInput(world, run);
      if (input) {
        world.trace(actor, () => `${input.type} ${input.done ?? input.approve ?? ""} of ${name} at ${process.name}`);
        await withRun(process, name, (host) => host.operate(input));
      } else if (mayRollBack && world.strikes("rollback", actor)) {
        const to = random.between(Math.max(1, step - 12), step);
        await withRun(someServer(world), name, (host) => host.rollBack({ to, writes: "undo", actor }));
      }
    }
  }
}

function chooseInput(world: World, run) {
  const { random, history } = world;
  if (world.strikes("end", actor)) return { type: "cancel", actor };
  if (world.strikes("freeze", actor)) return { type: "freeze", actor };
  for (const { id, job, index, inDoubt } of unansweredWrites(run)) {
    const truth = history.writes.get(writeId(run.id, { job: job.id, item: index }));
    if (!inDoubt || truth?.onItsWay) continue;
    return { type: "resolve", write: id, done: truth?.effects > 0, result: { receipt: 0 }, actor };
  }
  if (run.frozen !== undefined) return { type: "resume", actor };
  const pending = run.approvals.find(({ status }) => status === "pending");
  return pending && { type: "decide", approval: pending.id, approve: random.chance(0.8), actor };
}
