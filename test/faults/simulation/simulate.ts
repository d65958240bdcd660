import type { Ledger } from "../../../src/ledger/index.js";
import { createRedactor } from "../../../src/redact/index.js";
import { CHECKERS } from "./checkers.js";
import { client, opportunist, rivals, someServer } from "./clients.js";
import { operator } from "./operator.js";
import { reconnectingClient } from "./reconnecting-client.js";
import { type Options, World } from "./world.js";

const STORM_MS = 40_000;
/** Far longer than any lease, timeout or approval. */
const PATIENCE_MS = 200_000;

/** Plays one seed on an empty ledger, and leaves it empty. `violations` is empty when every promise was kept. */
export async function simulate(seed: number, ledger: Ledger, options: Options = {}) {
  const world = new World(seed, ledger, options);
  const violations = await play(world);
  for (const error of world.history.surprises) violations.push(`no surprises: ${error.stack}`);
  for (const [promise, check] of Object.entries(CHECKERS)) {
    for await (const finding of check(world)) violations.push(`${promise}: ${finding}`);
  }
  await empty(world);
  return { violations, struck: world.struck, writes: world.history.effects.length };
}

/** Clients work through a storm of faults. Once it is over, every call must be answered and every run come to rest. */
async function play(world: World) {
  const { scheduler, random, history } = world;
  const finishes = (work: Promise<unknown>) => {
    let isDone = false;
    work
      .catch((error) => history.surprises.push(error))
      .then(() => {
        isDone = true;
      });
    return () => isDone;
  };

  const clients = [
    client(world, "client1", "first", 3),
    client(world, "client2", random.pick(["first", "second"]), 3),
    random.chance(0.6) && (random.chance(0.7) ? reconnectingClient(world) : client(world, "client3", "second", 3)),
    world.hasQuotas && rivals(world),
  ];
  const areAnswered = finishes(Promise.all(clients));
  const hasGivenUp = finishes(opportunist(world));
  let isOpen = true;
  const hasGoneHome = finishes(operator(world, () => isOpen));
  scheduler.after(STORM_MS, () => {
    world.isCalm = true;
  });
  if (!(await scheduler.runUntil(areAnswered, STORM_MS + PATIENCE_MS)))
    return ["it all ends: a call was never answered"];

  world.isCalm = true;
  const hasSwept = finishes(sweep(world, () => isOpen));
  const isAtRest = ({ run, record }) =>
    !run.jobs.length && !record.lease && run.frozen === undefined && record.wakeAt !== 0;
  const areAtRest = () => hasGivenUp() && [...history.runs.values()].every(isAtRest);
  if (!(await scheduler.runUntil(areAtRest, PATIENCE_MS))) return ["it all ends: a run never came to rest"];

  isOpen = false;
  if (!(await scheduler.runUntil(() => hasGoneHome() && hasSwept(), PATIENCE_MS))) {
    return ["it all ends: an operator was never answered"];
  }
  const areClosed = finishes(Promise.all(world.processes.map((process) => process.isClosing || process.shutDown())));
  return (await scheduler.runUntil(areClosed, PATIENCE_MS)) ? [] : ["it all ends: a process never shut down"];
}

/** As a daemon does, for the runs that no client is at. */
async function sweep(world: World, isNeeded: () => boolean) {
  while (isNeeded()) {
    const server = someServer(world);
    await server
      .run(() => server.runs.wakeDue())
      .catch((error) => {
        if (error.code !== "ledger_unavailable") throw error;
      });
    await world.scheduler.sleep(2000);
  }
}

/** Opening a ledger takes longer than a seed does, so seeds take turns on one. */
async function empty({ ledger, history }: World) {
  const redactor = createRedactor({ fingerprint: ledger.fingerprint });
  for (const { id, revision, record } of history.runs.values()) {
    const run = { ...record, finished: true, lease: undefined, openWrites: [] };
    await ledger.commit({ runId: id, expectedRevision: revision, run, events: [], sync: false, redactor });
  }
  await ledger.prune({ finishedBefore: Number.MAX_SAFE_INTEGER });
}
